package engines_test

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/engine"
	"github.com/org/review/pkg/internal/engine/engines"
	"github.com/org/review/pkg/internal/engine/meter"
	"github.com/org/review/pkg/internal/engine/proxy"
	"github.com/org/review/pkg/internal/testing/modeltest"
)

// sharing gives the rig's request a start that others have too.
func (r *rig) sharing() (shared string) {
	shared = "All passes are told this, \xff included.\n\n"
	r.request.Prompt, r.request.SharedBytes, r.request.CacheKey = shared+prompt, len(shared), "pull-7"
	return strings.ToValidUTF8(shared, "\uFFFD")
}

func TestTheSharedStartIsMarkedForTheCache(t *testing.T) {
	conform(t, every, func(t *testing.T, facts engines.Facts) {
		r := newRig(t, facts.Name, approve)
		shared, e := r.sharing(), r.open()
		for _, pass := range []string{" First.", " Second."} {
			request := r.request
			request.Prompt += pass
			_, err := e.Ask(t.Context(), request)
			r.must(err)
		}
		start, _, _ := strings.Cut(r.model.Requests()[0].Text, prompt)
		for _, q := range r.model.Requests() {
			if q.Shared != shared || !strings.HasPrefix(q.Prompt, shared+prompt) || (q.CacheKey == "pull-7") != (facts.Vendor == engines.OpenAI) {
				t.Errorf("request %d marks %q of %q, under the key %q", q.Number, q.Shared, q.Prompt, q.CacheKey)
			}
			if !strings.HasPrefix(q.Text, start) {
				t.Errorf("the passes part before the mark:\n%s\n%s", start, q.Text)
			}
		}
	})
}

func TestAServerThatRefusesTheMarksIsAskedWithout(t *testing.T) {
	conform(t, []string{"codex", "openai", "anthropic"}, func(t *testing.T, facts engines.Facts) {
		r := newRig(t, facts.Name, func(q modeltest.Request) modeltest.Reply {
			if q.Shared != "" {
				return modeltest.Status(http.StatusUnprocessableEntity, "content must be a string")
			}
			return approve(q)
		})
		r.sharing()
		if answer := r.answer(); len(r.model.Requests()) != answer.Usage.Requests+1 {
			t.Errorf("%d requests for %+v", len(r.model.Requests()), answer.Usage)
		}
	})
}

// More often than a stream may simply break.
func TestAnOverloadAfterTheFirstReasoningIsWaitedOut(t *testing.T) {
	overloaded := modeltest.Reply{}.Thinking().ThenFail("server_is_overloaded", "Please try again in 1ms.")
	conform(t, every, func(t *testing.T, facts engines.Facts) {
		times := 3
		if facts.Name == "claude" {
			times = 2 // it gives up at the third, however it is told
		}
		r := newRig(t, facts.Name, inTurn(slices.Repeat([]modeltest.Reply{overloaded}, times)...))
		wantVerdict(t, r.answer().Text, proved(modeltest.Approval(), facts))
	})
}

// Four batches make twenty calls each, against a limit that admits half of their rate.
func TestCodexBatchesThatShareARateLimitAllEnd(t *testing.T) {
	slow(t)
	const batches, calls, tokensPerCall, answerTime = 4, 20, 4500, 200 * time.Millisecond
	r := newRig(t, "codex", modeltest.Limited(batches*tokensPerCall, 2*answerTime, func(q modeltest.Request) modeltest.Reply {
		if q.Turn < calls-2 {
			return modeltest.Call("exec", "text(1)").After(answerTime)
		}
		return approve(q).After(answerTime)
	}))
	e := r.open()
	var asks sync.WaitGroup
	for range batches {
		asks.Go(func() {
			answer, err := e.Ask(t.Context(), r.request)
			if wantProof(t, answer.Text); err != nil || answer.Usage.Requests != calls {
				t.Errorf("got %+v, %v", answer, err)
			}
		})
	}
	asks.Wait()
	t.Logf("the limit refused %d requests", len(r.model.Requests())-batches*calls)
}

func TestCodexLoginOutlastsAnOverload(t *testing.T) {
	slow(t)
	r := newRig(t, "codex", inTurn(modeltest.Reply{}.Thinking().ThenFail("server_is_overloaded", "Overloaded.")))
	r.useLogin()
	wantProof(t, r.answer().Text)
}

func TestAnUnknownReasonToStopIsNoAnswer(t *testing.T) {
	for _, reason := range []string{"reasoning_deadline_exceeded", "max_messages", "schema_enforcement_failed"} {
		t.Run(reason, func(t *testing.T) {
			conform(t, []string{"codex", "openai", "anthropic"}, func(t *testing.T, facts engines.Facts) {
				newRig(t, facts.Name, always(modeltest.Blind(modeltest.Approval()).StoppedBy(reason))).fails("", reason)
			})
		})
	}
}

func TestAGatewaysTimeoutIsCounted(t *testing.T) {
	r := newRig(t, "openai", always(modeltest.Status(http.StatusGatewayTimeout, "")))
	r.request.Meter = meter.New(meter.Limits{Requests: 1}).Unit("")
	r.fails(fault.Budget, "max-requests")
	if sent := r.model.Requests(); len(sent) != 1 || r.request.Meter.Usage().Input == 0 || !strings.Contains(string(sent[0].Raw), `"stream":true`) {
		t.Errorf("%d requests for %+v, the first being %s", len(sent), r.request.Meter.Usage(), sent[0].Raw)
	}
}

func TestAServerThatDoesNotStreamIsAskedForTheWhole(t *testing.T) {
	r := newRig(t, "openai", inTurn(modeltest.Status(400, `{"error":{"message":"Unknown field stream_options."}}`)))
	wantVerdict(t, r.answer().Text, modeltest.Approval())
	if raw := string(r.lastRequest().Raw); strings.Contains(raw, "stream") {
		t.Error(raw)
	}
}

func TestNoEffortIsSentIfNoneIsWanted(t *testing.T) {
	conform(t, every, func(t *testing.T, facts engines.Facts) {
		r := newRig(t, facts.Name, approve)
		r.request.Model, r.request.Effort = "acme/model-1.5", engine.NoEffort
		if r.answer(); r.lastRequest().Effort != "" {
			t.Errorf("the effort is %q", r.lastRequest().Effort)
		}
	})
}

func TestHeadersReachTheProviderAndNoComplaint(t *testing.T) {
	const secret = "gateway-token-0123456789"
	conform(t, brisk(every, false), func(t *testing.T, facts engines.Facts) {
		r := newRig(t, facts.Name, always(modeltest.Status(401, `{"error":{"message":"not `+secret+`"}}`)))
		r.config.APIKey = "" // the header alone lets us in, under Codex too
		r.config.Headers = http.Header{"Authorization": {"Bearer " + secret}, "Anthropic-Beta": {"ours"}}
		r.fails("", "not ***")
		betas := r.lastRequest().Header.Get("Anthropic-Beta")
		if got := r.lastRequest().Credential; got != secret || !strings.HasSuffix(betas, "ours") || (betas != "ours") != (facts.Name == "claude") {
			t.Errorf("the credential is %q, and the betas are %q", got, betas)
		}
	})
}

// federated sets up a rig whose job has an identity, and no key.
func federated(t *testing.T, facts engines.Facts, life time.Duration, script modeltest.Script) *rig {
	federation := modeltest.Federate(life)
	t.Cleanup(federation.Close)
	r := newRig(t, facts.Name, federation.Guard(script))
	maps.Copy(r.env, federation.Variables())
	id := proxy.Identity{IdentityProviderID: "idp", ServiceAccountID: "account", TokenURL: federation.TokenURL()}
	if facts.Vendor == engines.Anthropic {
		id = proxy.Identity{FederationRuleID: "rule", OrganizationID: "org", TokenURL: federation.TokenURL()}
	}
	r.config.APIKey, r.config.Workload = "", &proxy.Workload{Identity: id}
	return r
}

func TestAWorkloadsIdentityIsExchangedOnce(t *testing.T) {
	conform(t, brisk(every, false), func(t *testing.T, facts engines.Facts) {
		r := federated(t, facts, time.Hour, inTurn(modeltest.Status(429, "")))
		wantVerdict(t, r.answer().Text, proved(modeltest.Approval(), facts))
		if last := r.lastRequest(); last.Credential != modeltest.ExchangePrefix+"0" || last.Model != facts.DefaultModel {
			t.Errorf("%s was asked with %q", last.Model, last.Credential)
		}
	})
}

func TestTheExchangedTokenIsRenewedDuringAConversation(t *testing.T) {
	slow(t)
	facts, _ := engines.Lookup("codex")
	r := federated(t, facts, 4*time.Second, inTurn(modeltest.Run("true").After(4*time.Second)))
	wantProof(t, r.answer().Text)
}

func TestAWorkloadThatIsNotAdmitted(t *testing.T) {
	facts, _ := engines.Lookup("openai")
	r := federated(t, facts, time.Hour, approve)
	r.config.Workload.Audience = "another"
	r.fails("", "no token for the job's identity (HTTP 401)", "audience another", "no rule admits ***")

	r = federated(t, facts, time.Hour, always(modeltest.Status(403, "not "+modeltest.ExchangePrefix+"0")))
	r.fails("", "not ***")

	r = federated(t, facts, time.Hour, approve)
	delete(r.env, "ACTIONS_ID_TOKEN_REQUEST_TOKEN")
	r.failsToOpen("", "id-token: write")
}

func TestACommandThatEndsAfterTheAnswerLeavesIt(t *testing.T) {
	const starts = `echo '{"type":"item.started","item":{"type":"command_execution"}}'` + "\n"
	for _, size := range []string{"1", "2000000"} {
		ends := `printf '{"type":"item.completed","item":{"type":"command_execution","aggregated_output":"'; head -c ` + size + ` /dev/zero | tr '\0' x; echo '"}}'` + "\n"
		for events, want := range map[string]string{starts + saysApproved + ends: "APPROVE", saysApproved + starts + ends: ""} {
			r := impostor{exec: events + completes}.rig(t)
			r.request.MaxOutputBytes = 100
			if got := r.answer().Text; got != want {
				t.Errorf("%s\ngave %q", events, got)
			}
		}
	}
}
