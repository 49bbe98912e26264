// Package release tests how the binary reaches a runner: scripts/dist.sh builds
// it, scripts/release.sh publishes it, and dist/install.sh fetches it. The real
// scripts run against a local Git remote and a release server on loopback.
package release
