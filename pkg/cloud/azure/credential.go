package azure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	azcloud "github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/cloud"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/cloud/internal/failure"
)

func (o Options) endpoints() (azcloud.Configuration, error) {
	known, ok := map[string]azcloud.Configuration{
		"public": azcloud.AzurePublic, "usgovernment": azcloud.AzureGovernment, "china": azcloud.AzureChina,
	}[cmp.Or(o.Cloud, "public")]
	if !ok {
		return known, fmt.Errorf("--azure-cloud %q is not one of public, usgovernment, china", o.Cloud)
	}
	err := cmp.Or(checkURL("--azure-resource-manager-endpoint", o.ResourceManagerEndpoint),
		checkURL("--azure-authority-host", o.AuthorityHost))
	manager := known.Services[azcloud.ResourceManager]
	manager.Endpoint = cmp.Or(o.ResourceManagerEndpoint, manager.Endpoint)
	return azcloud.Configuration{
		ActiveDirectoryAuthorityHost: cmp.Or(o.AuthorityHost, known.ActiveDirectoryAuthorityHost),
		Services:                     map[azcloud.ServiceName]azcloud.ServiceConfiguration{azcloud.ResourceManager: manager},
	}, err
}

func checkURL(flag, value string) error {
	if parsed, err := url.Parse(value); value != "" && (err != nil || parsed.Scheme != "https" || parsed.Host == "") {
		return fmt.Errorf("%s must be an https URL", flag)
	}
	return nil
}

func newCredential(o Options, shared azcore.ClientOptions) (azcore.TokenCredential, error) {
	if err := o.validateCredential(); err != nil {
		return nil, err
	}
	undiscovered := o.ResourceManagerEndpoint != "" || o.AuthorityHost != ""
	in := &signIn{kind: o.Credential, secret: o.ClientSecret}
	var err error
	switch o.Credential {
	case "workload-identity":
		in.advice = "check the client ID, and that its federated credential names this cluster's issuer and service account"
		in.credential, err = azidentity.NewWorkloadIdentityCredential(&azidentity.WorkloadIdentityCredentialOptions{
			ClientOptions: shared, TenantID: o.TenantID, ClientID: o.ClientID, TokenFilePath: o.TokenFile,
			DisableInstanceDiscovery: undiscovered,
		})
	case "service-principal":
		in.advice = "check the tenant ID, the client ID and $AZURE_CLIENT_SECRET"
		in.credential, err = azidentity.NewClientSecretCredential(o.TenantID, o.ClientID, o.ClientSecret,
			&azidentity.ClientSecretCredentialOptions{ClientOptions: shared, DisableInstanceDiscovery: undiscovered})
	case "managed-identity":
		in.advice = "check that the identity is assigned to the VM that this runs on"
		identity := &azidentity.ManagedIdentityCredentialOptions{ClientOptions: shared}
		if o.ClientID != "" {
			identity.ID = azidentity.ClientID(o.ClientID)
		}
		in.credential, err = azidentity.NewManagedIdentityCredential(identity)
	case "azure-cli":
		in.advice = "run `az login`"
		in.credential, err = azidentity.NewAzureCLICredential(&azidentity.AzureCLICredentialOptions{TenantID: o.TenantID})
	default:
		return nil, fmt.Errorf("--azure-credential must be one of workload-identity, managed-identity, service-principal, azure-cli, not %q", o.Credential)
	}
	if err != nil {
		return nil, fmt.Errorf("--azure-credential=%s: %w", o.Credential, err)
	}
	return in, nil
}

func (o Options) validateCredential() error {
	federated, principal := o.Credential == "workload-identity", o.Credential == "service-principal"
	switch {
	case !federated && !principal:
		return nil
	case o.TenantID == "":
		return fmt.Errorf("--azure-credential=%s needs --azure-tenant-id or $AZURE_TENANT_ID", o.Credential)
	case o.ClientID == "":
		return fmt.Errorf("--azure-credential=%s needs --azure-client-id or $AZURE_CLIENT_ID", o.Credential)
	case principal && o.ClientSecret == "":
		return errors.New("--azure-credential=service-principal needs $AZURE_CLIENT_SECRET")
	case federated && o.TokenFile == "":
		return errors.New("--azure-credential=workload-identity needs $AZURE_FEDERATED_TOKEN_FILE: " +
			"enable workload identity on the cluster, and label the pod azure.workload.identity/use=true")
	case federated:
		if _, err := os.Stat(o.TokenFile); err != nil {
			return fmt.Errorf("--azure-credential=workload-identity cannot use $AZURE_FEDERATED_TOKEN_FILE: %w", err)
		}
	}
	return nil
}

// signIn explains a credential's failures, whose own texts are pages long and hide their causes.
type signIn struct {
	credential   azcore.TokenCredential
	kind, advice string
	secret       string
}

func (s *signIn) GetToken(ctx context.Context, options policy.TokenRequestOptions) (azcore.AccessToken, error) {
	call := &operation{name: "token"}
	token, err := s.credential.GetToken(call.in(ctx), options)
	if err == nil || ctx.Err() != nil {
		return token, err
	}
	cause := call.lastFailure.Load()
	if cause != nil && cause.Passing() {
		return token, cause
	}
	why := err.Error()
	if cause != nil {
		why = cause.Message
	}
	if s.secret != "" {
		why = strings.ReplaceAll(why, s.secret, "[REDACTED]")
	}
	return token, failure.New(cloud.Denied, "cannot sign in to Azure with --azure-credential=%s (%s); %s",
		s.kind, failure.Shorten(why, 200), s.advice)
}
