-- Times are Unix milliseconds, and 0 is "none". Repository names are in lower case.

CREATE TABLE repositories (
    name     TEXT PRIMARY KEY,
    began    INTEGER NOT NULL DEFAULT 0, -- these three are on GitHub's clock
    pulls    INTEGER NOT NULL DEFAULT 0,
    comments INTEGER NOT NULL DEFAULT 0,
    problem  TEXT NOT NULL DEFAULT ''
) STRICT;

CREATE TABLE pulls (
    repository TEXT NOT NULL,
    number     INTEGER NOT NULL,
    open       INTEGER NOT NULL,
    ready      INTEGER NOT NULL,
    head       TEXT NOT NULL,
    merged     INTEGER NOT NULL, -- when the merge was seen
    PRIMARY KEY (repository, number)
) STRICT, WITHOUT ROWID;

CREATE TABLE heard (
    comment INTEGER NOT NULL,
    digest  TEXT NOT NULL,
    PRIMARY KEY (comment, digest)
) STRICT, WITHOUT ROWID;

CREATE TABLE reactions (
    repository TEXT NOT NULL,
    number     INTEGER NOT NULL,
    comment    INTEGER NOT NULL,
    PRIMARY KEY (repository, number, comment)
) STRICT;

CREATE TABLE jobs (
    repository   TEXT NOT NULL,
    number       INTEGER NOT NULL,
    task         TEXT NOT NULL,
    person       INTEGER NOT NULL,
    comment      INTEGER NOT NULL,
    head         TEXT NOT NULL,
    triggers     INTEGER NOT NULL DEFAULT 1,
    since        INTEGER NOT NULL,
    not_before   INTEGER NOT NULL DEFAULT 0,
    reason       TEXT NOT NULL DEFAULT '',
    need         INTEGER NOT NULL DEFAULT 0,
    failures     INTEGER NOT NULL DEFAULT 0,
    timed_out    INTEGER NOT NULL DEFAULT 0,
    lease        TEXT NOT NULL DEFAULT '',
    leased_until INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (repository, number, task)
) STRICT;

CREATE TABLE ledger (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    repository TEXT NOT NULL,
    number     INTEGER NOT NULL,
    task       TEXT NOT NULL,
    person     INTEGER NOT NULL,
    head       TEXT NOT NULL DEFAULT '',
    engine     TEXT NOT NULL,
    model      TEXT NOT NULL,
    mode       TEXT NOT NULL,
    billing    TEXT NOT NULL,
    started    INTEGER NOT NULL,
    ended      INTEGER NOT NULL DEFAULT 0,
    estimate   INTEGER NOT NULL DEFAULT 0,
    reserved   INTEGER NOT NULL DEFAULT 0,
    requests   INTEGER NOT NULL DEFAULT 0,
    input      INTEGER NOT NULL DEFAULT 0,
    cached     INTEGER NOT NULL DEFAULT 0,
    output     INTEGER NOT NULL DEFAULT 0,
    cost_usd   REAL NOT NULL DEFAULT 0,
    measured   INTEGER NOT NULL DEFAULT 0,
    result     TEXT NOT NULL DEFAULT '',
    traced     INTEGER NOT NULL DEFAULT 0 -- all its comments are in the next table
) STRICT;
CREATE INDEX ledger_by_end ON ledger (ended);
CREATE INDEX ledger_by_pull ON ledger (repository, number);

CREATE TABLE comments (
    entry   INTEGER NOT NULL REFERENCES ledger,
    comment INTEGER NOT NULL,
    PRIMARY KEY (entry, comment)
) STRICT, WITHOUT ROWID;
CREATE INDEX comments_by_id ON comments (comment);

CREATE TABLE contents (
    entry   INTEGER PRIMARY KEY REFERENCES ledger,
    content TEXT NOT NULL
) STRICT;

CREATE TABLE trips (
    at    INTEGER NOT NULL,
    until INTEGER NOT NULL
) STRICT;
