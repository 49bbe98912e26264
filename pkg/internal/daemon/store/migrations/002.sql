-- A target is a branch's name, or '' for the default branch.

-- Format 1 counted a pull request as ready only if it was into the default branch. Where
-- the other open ones go is unknown, and the next poll finds out. No branch can be named '?'.
ALTER TABLE pulls ADD COLUMN target TEXT NOT NULL DEFAULT '';
UPDATE pulls SET target = '?' WHERE open AND NOT ready;
CREATE INDEX pulls_unplaced ON pulls (repository) WHERE target = '?';

-- The latest review that may have left something green on a commit or a pull request.
CREATE TABLE greens (
    repository TEXT NOT NULL,
    holder     TEXT NOT NULL, -- the commit, or '#' and the number
    number     INTEGER NOT NULL,
    target     TEXT NOT NULL,
    PRIMARY KEY (repository, holder)
) STRICT, WITHOUT ROWID;

-- Until now, every review was against the default branch.
INSERT OR REPLACE INTO greens SELECT repository, head, number, '' FROM ledger WHERE task = 'review' AND head != '' ORDER BY id;
INSERT OR REPLACE INTO greens SELECT repository, '#' || number, number, '' FROM ledger WHERE task = 'review';

-- Set if the comment is a reply in a review thread. GitHub numbers those apart.
ALTER TABLE jobs ADD COLUMN in_thread INTEGER NOT NULL DEFAULT 0;
ALTER TABLE reactions ADD COLUMN in_thread INTEGER NOT NULL DEFAULT 0;
