# reviewd's configuration. `reviewd config check` checks it, and a running daemon
# takes up a change by itself. Relative paths start from this file's directory.
version: 1

kill-switch: false # true stops every review and write at once; triggers are kept
dry-run: false # true reviews, and spends, but only logs what it would post

name: review-bot # without the @; people ask with @review-bot
server-url: https://github.com
repositories: [] # each as OWNER/NAME
review-pushes: [] # those of them in which every push is reviewed

# Numeric user ids, as `gh api users/LOGIN --jq .id` prints them.
allow:
  authors: [] # their pull requests are reviewed unasked, and they may ask
  askers: [] # they may only ask

# Each names a file that holds one secret, and is read again at each use.
secret-files:
  github-token: github-token
  # api-key: api-key # without it, Codex uses its own login
  # policy-token: policy-token # if github-token cannot read the policy in extends

# The action's inputs, under their own names.
review:
  engine: codex
  publish: comments # add status, and review-pushes, to make it a gate
  max-tokens: 2M # for one run

# What changes once a window is 60 % used.
economy:
  effort: low

# Tokens in each rolling window. These are examples: put in your plan's.
budget:
  five-hours: 20M
  day: 60M
  week: 200M
  share: 50% # of the plan, for this daemon
  contributor-share: 50% # of that, for one person
  least-interval: 2m # between two runs for one pull request
  daily-cap: 10 # runs for one pull request
  breaker-pause: 30m # after a usage limit that names no time

retention:
  after-merge: 0s
  max-age: 30d

poll-interval: 30s
workers: 2
lease: 90m
review-timeout: 1h # for a whole review; no more than lease

log:
  format: text # or json
  level: info
