package aws

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/endpointcreds"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/cloud"
	"github.com/nodeclaim-doctor/nodeclaim-doctor/pkg/cloud/internal/failure"
)

// renewBefore is how long before they expire credentials are renewed.
const renewBefore = 5 * time.Minute

// podIdentityAgent holds the addresses at which each node runs the EKS Pod Identity agent.
var podIdentityAgent = []string{"169.254.170.23", "fd00:ec2::23"}

func isOnThisMachine(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && address.IsLoopback() || slices.Contains(podIdentityAgent, host)
}

func newCredentials(o Options, shared aws.Config) (aws.CredentialsProvider, error) {
	in := &signIn{kind: o.Credential}
	var err error
	switch o.Credential {
	case "pod-identity":
		in.advice = "check the Pod Identity association and the role's trust policy"
		in.provider, err = podIdentity(o, shared)
	case "irsa":
		in.advice = "check that the role's trust policy names this cluster's OIDC provider and service account"
		in.provider, err = webIdentity(o, shared)
	case "profile":
		in.advice = "set $AWS_PROFILE, or run `aws sso login`"
		in.provider, err = profile(shared)
	default:
		return nil, fmt.Errorf("--aws-credential must be one of pod-identity, irsa, profile, not %q", o.Credential)
	}
	if err != nil {
		return nil, fmt.Errorf("--aws-credential=%s: %w", o.Credential, err)
	}
	return aws.NewCredentialsCache(in, func(cache *aws.CredentialsCacheOptions) { cache.ExpiryWindow = renewBefore }), nil
}

func podIdentity(o Options, shared aws.Config) (aws.CredentialsProvider, error) {
	if o.PodIdentityURL == "" || o.PodIdentityTokenFile == "" {
		return nil, errors.New("$AWS_CONTAINER_CREDENTIALS_FULL_URI or $AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE is not set: " +
			"create a Pod Identity association for the service account, then restart the pod")
	}
	if !isPrivateChannel(o.PodIdentityURL) {
		return nil, errors.New("$AWS_CONTAINER_CREDENTIALS_FULL_URI is neither the Pod Identity agent's nor an https URL")
	}
	return endpointcreds.New(o.PodIdentityURL, func(e *endpointcreds.Options) {
		// The token must not pass through an HTTP proxy in the clear.
		e.HTTPClient = awshttp.NewBuildableClient().WithTimeout(requestTimeout).WithTransportOptions(func(t *http.Transport) { t.Proxy = nil })
		e.APIOptions, e.Retryer = shared.APIOptions, shared.Retryer()
		// Kubelet replaces the token from time to time.
		e.AuthorizationTokenProvider = endpointcreds.TokenProviderFunc(func() (string, error) {
			token, err := os.ReadFile(o.PodIdentityTokenFile)
			return strings.TrimSpace(string(token)), err
		})
	}), nil
}

func webIdentity(o Options, shared aws.Config) (aws.CredentialsProvider, error) {
	if o.RoleARN == "" || o.WebIdentityTokenFile == "" {
		return nil, errors.New("$AWS_ROLE_ARN or $AWS_WEB_IDENTITY_TOKEN_FILE is not set: " +
			"annotate the service account with eks.amazonaws.com/role-arn, then restart the pod")
	}
	return stscreds.NewWebIdentityRoleProvider(sts.NewFromConfig(shared), o.RoleARN, stscreds.IdentityTokenFile(o.WebIdentityTokenFile),
		func(w *stscreds.WebIdentityRoleOptions) { w.RoleSessionName = "nodeclaim-doctor" }), nil
}

// profile reads the AWS CLI's files and variables. It never falls back on the identity of the machine.
func profile(shared aws.Config) (aws.CredentialsProvider, error) {
	loaded, err := config.LoadDefaultConfig(context.Background(),
		config.WithEC2IMDSClientEnableState(imds.ClientDisabled), config.WithDefaultsMode(aws.DefaultsModeLegacy),
		config.WithRegion(shared.Region), config.WithBaseEndpoint(aws.ToString(shared.BaseEndpoint)),
		config.WithHTTPClient(shared.HTTPClient), config.WithRetryer(shared.Retryer), config.WithAPIOptions(shared.APIOptions))
	return loaded.Credentials, err
}

// signIn explains a provider's failures.
type signIn struct {
	provider     aws.CredentialsProvider
	kind, advice string
}

func (s *signIn) Retrieve(ctx context.Context) (aws.Credentials, error) {
	credentials, err := s.provider.Retrieve(operation{name: "token"}.in(ctx))
	if err == nil {
		return credentials, nil
	}
	if cause, ok := errors.AsType[*cloud.Error](err); ok {
		if cause.Passing() {
			return credentials, cause
		}
		err = cause
	}
	why := failure.Shorten(err.Error(), longestQuote)
	if strings.Contains(why, "EC2 IMDS") {
		why = "no credentials were found"
	}
	return credentials, failure.New(cloud.Denied, "cannot sign in to AWS with --aws-credential=%s (%s); %s", s.kind, why, s.advice)
}
