package config

import (
	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/engine/engines"
	"github.com/org/review/pkg/internal/engine/proxy"
)

// parseIdentity reads workload-identity, for a vendor.
func parseIdentity(input, vendor string) (id proxy.Identity, err error) {
	if err := DecodeYAML("workload-identity", []byte(input), &id); err != nil {
		return id, fault.From(err).Of(fault.Usage)
	}
	complete := id.IdentityProviderID != "" && id.ServiceAccountID != ""
	foreign := id.FederationRuleID+id.OrganizationID+id.WorkspaceID != ""
	hint := "OpenAI needs identity-provider-id and service-account-id"
	if vendor == engines.Anthropic {
		complete, foreign = id.FederationRuleID != "" && id.OrganizationID != "", id.IdentityProviderID != ""
		hint = "Anthropic needs federation-rule-id and organization-id, and takes service-account-id and workspace-id"
	}
	switch {
	case foreign:
		return id, fault.Usagef("workload-identity has an id for another provider than that of engine").Hintf("%s", hint)
	case !complete:
		return id, fault.Usagef("workload-identity lacks an id").Hintf("%s", hint)
	case id.TokenURL != "" && new(URL).UnmarshalText([]byte(id.TokenURL)) != nil:
		return id, fault.Usagef("token-url in workload-identity is not an address").Hintf("write it as https://host/oauth/token, or leave it out")
	}
	return id, nil
}
