# GitHub has `queue` in a concurrency group, and actionlint 1.7.12 does not know it.
paths:
  "**":
    ignore:
      - unexpected key "queue" for "concurrency" section
