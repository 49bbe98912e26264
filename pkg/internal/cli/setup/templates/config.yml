# yaml-language-server: $schema=https://raw.githubusercontent.com/<% .Source %>/schema/config.schema.json
#
# The files in this directory are read from the default branch. policy.md goes to
# every pass as it is: write there what must never break. To tell one pass
# more, add standard.md or adversarial.md.

# These paths are listed in the comment, and merge without being reviewed.
<%- if .Exclude %>
exclude:
<%- range .Exclude %>
  - <% printf "%q" . %>
<%- end %>
<%- else %>
exclude: []
<%- end %>

# max-rebuttals: 3     # for one content
# override: maintain   # the least role that may /override, or off
# bots: []             # user ids of bots whose pull requests are reviewed unasked
