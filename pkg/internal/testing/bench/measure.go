package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime/pprof"
	"slices"
	"strings"
	"syscall"
	"time"
)

const (
	childVariable = "REVIEW_BENCH_CHILD"
	// profileVariable names a file for the last child's CPU profile.
	profileVariable = "REVIEW_BENCH_PROFILE"
	peakFormat      = "peak %d"
)

// children are the jobs that run in a process of their own.
var children = map[string]func(ctx context.Context, args []string) error{
	"prepare": prepare,
	"parse":   parse,
	"batch":   batch,
}

// A sample is one run. Its CPU time is the client's, without the server's.
type sample struct {
	wall, cpu time.Duration
	peak      int64 // bytes; known for a child of ours only
	// spread is the slowest run's time over the fastest's, which shows how noisy the machine was.
	spread float64
}

func (s sample) String() string {
	return fmt.Sprintf("%.2f s (CPU %.2f s, spread %.2f×)", s.wall.Seconds(), s.cpu.Seconds(), s.spread)
}

func (s sample) over(baseline sample) float64 { return s.wall.Seconds() / baseline.wall.Seconds() }

// race runs the contenders in turn, each in a new directory. It returns each
// one's median times and highest peak.
func (b *bench) race(contenders ...func(dir string) sample) []sample {
	samples := make([][]sample, len(contenders))
	for round := range b.runs {
		for turn := range contenders {
			i, dir := (round+turn)%len(contenders), b.TempDir()
			samples[i] = append(samples[i], contenders[i](dir))
			b.check(os.RemoveAll(dir))
		}
	}
	results := make([]sample, len(contenders))
	for i, runs := range samples {
		slices.SortFunc(runs, func(a, b sample) int { return cmp.Compare(a.wall, b.wall) })
		results[i].wall, results[i].spread = runs[len(runs)/2].wall, runs[len(runs)-1].over(runs[0])
		slices.SortFunc(runs, func(a, b sample) int { return cmp.Compare(a.cpu, b.cpu) })
		results[i].cpu = runs[len(runs)/2].cpu
		results[i].peak = slices.MaxFunc(runs, func(a, b sample) int { return cmp.Compare(a.peak, b.peak) }).peak
	}
	return results
}

// time runs commands one after the other; each must succeed.
func (b *bench) time(commands ...*exec.Cmd) (s sample) {
	start := time.Now()
	for _, cmd := range commands {
		var output bytes.Buffer
		if cmd.Stderr = &output; cmd.Stdout == nil {
			cmd.Stdout = &output // `review run` gives its errors there
		}
		if err := cmd.Run(); err != nil {
			b.Fatalf("%s: %v\n%s", cmd, err, &output)
		}
		s.cpu += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	}
	s.wall = time.Since(start)
	return s
}

// child times one of children.
func (b *bench) child(name string, args ...string) sample {
	self, err := os.Executable()
	b.check(err)
	var out bytes.Buffer
	cmd := exec.Command(self, args...)
	cmd.Env, cmd.Stdout = append(os.Environ(), childVariable+"="+name), &out
	s := b.time(cmd)
	_, err = fmt.Fscanf(&out, peakFormat, &s.peak)
	b.check(err)
	return s
}

func runAsChild(job func(context.Context, []string) error) error {
	if path := os.Getenv(profileVariable); path != "" {
		file, err := os.Create(path)
		if err != nil {
			return err
		}
		defer file.Close()
		if err := pprof.StartCPUProfile(file); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	if err := job(context.Background(), os.Args[1:]); err != nil {
		return err
	}
	peak, err := peakMemory()
	fmt.Printf(peakFormat, peak)
	return err
}

// peakMemory prefers /proc: on Linux, rusage carries the parent's peak over exec.
func peakMemory() (int64, error) {
	if status, err := os.ReadFile("/proc/self/status"); err == nil {
		var kib int64
		_, line, _ := strings.Cut(string(status), "VmHWM:")
		_, err := fmt.Sscan(line, &kib)
		return kib << 10, err
	}
	var usage syscall.Rusage
	err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return usage.Maxrss, err // bytes on macOS
}
