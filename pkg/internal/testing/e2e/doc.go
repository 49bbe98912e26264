// Package e2e has no code of its own. Its tests run the built binary against the
// fake GitHub, real Git over HTTP, and the real engines with a scripted model.
//
// Most are the scripts in testdata/scripts. Their commands are described where
// they are defined: github_test.go plays people and GitHub, threads_test.go
// review threads, model_test.go the model, and runner_test.go the runner.
package e2e
