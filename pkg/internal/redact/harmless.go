package redact

import (
	"regexp"
	"slices"
	"strings"
)

// These are the kinds of word that look generated and are no secret. docs/trust.md lists them, since a secret of such a kind passes.

func whole(pattern string) *regexp.Regexp { return regexp.MustCompile(`^(?:` + pattern + `)$`) }

// longestHostName is that of a host whose name has no parts, as Windows allows it.
const longestHostName = 15

const uuidLength = 36

const uuidPattern = `[0-9a-fA-F]{8}(?:[-_][0-9a-fA-F]{4}){3}[-_][0-9a-fA-F]{12}`

var (
	uuid = whole(uuidPattern)
	// harmlessForm has the words that their own structure tells.
	harmlessForm = whole(strings.Join([]string{
		// Dates, versions, and addresses in memory.
		`\d\d-[A-Z][a-z]{2}-\d{4}|(?:v|go)?\d+\.\d+(?:[.-][0-9a-z_]{1,14})*|0x[0-9a-fA-F]{1,16}(?:-0x[0-9a-fA-F]{1,16})?`,
		// Error codes, cipher suites and Azure's sizes.
		`[A-Z]{2,6}\d{5,7}|(?:TLS|ECDHE)[-_][A-Z0-9_-]+|(?i:standard)_?[A-Za-z]{1,4}\d*(?:[a-z0-9-]{0,10}|[A-Za-z0-9]{0,10}Family)(?:_[A-Za-z0-9]{1,6}){0,3}`,
		// AWS's resources and instance types.
		`(?:i|mi|ami|vol|snap|eni|sg|subnet|vpc|vpce|rtb|nat|igw|tgw|acl|lt|cr|fs|r|eipalloc|attach)-(?:[0-9a-f]{8}|[0-9a-f]{17})`,
		`[a-z]{1,3}\d[a-z-]{0,6}\.(?:\d*x?large|medium|small|micro|nano|metal)`,
		// AWS's zones, AKS's images and groups, and kubelet's requests for a certificate.
		`[a-z]{3,4}\d-az\d|(?:AKS)?(?:Ubuntu|AzureLinux|CBLMariner|Windows)-[Vv]?\d[\w.-]{0,50}|MC_[\w.-]+_[a-z]+\d?|node-csr-[\w-]{43}`,
		// Disks, network interfaces and systemd's units.
		`nvme\d+n\d+(?:p\d+)?|en[A-Za-z]\d+(?:[a-z]{1,2}\d+)+|(?:veth|cali|eni|azv|lxc|enx)[0-9a-f]{7,12}|[a-z][a-z0-9_.-]*\.(?:service|slice|scope|mount|device)`,
		// Volumes that are named after a UID, and events.
		`(?:pvc-|pod)` + uuidPattern + `|` + uuidPattern + `(?:-[a-z0-9]{1,15})+|[a-z][a-z0-9.]*-[a-z0-9.-]+\.1[0-9a-f]{15}`,
		// A scale set's machines, which Azure numbers in capitals and Kubernetes in lower case.
		`[A-Za-z][\w-]{0,50}-vmss_?[0-9A-Za-z]{1,6}`,
		// The brake's canaries, their machines and their nodes.
		`[a-z0-9][a-z0-9.-]{0,47}-canary[0-9a-f]{6}`,
		// Packages, file modes, and the host names of Windows.
		`[dl]r[rwxst-]{2,9}|[a-z0-9][a-z0-9._-]*\.(?:deb|rpm|x86_64|aarch64)|EC2AMAZ-[A-Z0-9]{7}|aks[a-z0-9]{1,6}000[0-9A-Za-z]{3}`,
	}, "|"))
	// address is of IPv6, of a network card or on a bus.
	address = regexp.MustCompile(`^[0-9a-fA-F]{1,4}(?:(?:::?[0-9a-fA-F]{1,4}){2,}|::[0-9a-fA-F]{1,4}|:[0-9a-f]{4})\b`)
	// fingerprint is of an SSH key, and packageVersion has punctuation that would pass for a password's.
	fingerprint    = regexp.MustCompile(`^SHA256:[A-Za-z0-9+/]{43}`)
	packageVersion = regexp.MustCompile(`^v?\d+\.\d+[a-z0-9._-]*(?:[~+][a-z0-9._-]{1,24})+`)

	topLevelDomains = strings.Fields("com net org io dev app cloud info biz gov edu mil aws azure microsoft google internal local localdomain lan corp " +
		"intra home svc arpa example test invalid")
	systemFolders = strings.Fields("bin boot dev devices etc home lib lib64 mnt opt proc root run sbin snap srv sys tmp usr var kubepods")
)

// isHarmless is whether a word is of a harmless kind. It stands between before and after in its line.
func isHarmless(before, word, after string) bool {
	return isObjectName(word) && !isChosenPassword(word) || isHost(before, word, after) || len(word) <= 300 && harmlessForm.MatchString(word) || isLabelled(before, word) ||
		isProgram(word, after)
}

// compoundSize returns the length of the harmless thing of several words that text starts with, or zero. Its first word ends at end.
func compoundSize(text string, end int) int {
	text = text[:min(len(text), 100)]
	switch {
	case end >= len(text):
		return 0
	case text[end] == ':' && end <= 4:
		return len(address.FindString(text))
	case text[:end] == "SHA256":
		return len(fingerprint.FindString(text))
	case text[end] == '~' || text[end] == '+':
		return len(packageVersion.FindString(text))
	}
	return 0
}

// isObjectName is whether a word is a name that a person began, and Kubernetes or a cloud ended with short generated parts.
func isObjectName(word string) bool {
	const longestPart, suffixLength = 10, 5
	isConstant := strings.Contains(word, "_") && classesOf(word)&lower == 0
	if !strings.Contains(word, "-") && !isConstant || !is(word[0], letter) || len(word) == uuidLength && uuid.MatchString(word) {
		return false
	}
	parts := strings.FieldsFunc(word, func(r rune) bool { return is(byte(r), joiner) })
	hasSuffix, hasCapitals := len(parts[len(parts)-1]) == suffixLength, classesOf(word)&upper != 0
	written := false
	for _, part := range parts {
		switch odd := oddness(part); {
		case odd < oddEnough:
			// Capitals are no part of the names of Kubernetes, so it takes more to believe in a name that has them.
			written = written || odd <= 2*plainEnough && len(part) > suffixLength && len(parts) > 2 ||
				!hasCapitals && (odd <= plainEnough || len(part) >= 3 && odd < 0 || part == "ip")
		case hasCapitals && len(part) >= shortestSecret:
			return false
		// Cluster API runs a hash and a suffix together.
		case len(part) > longestPart && (!hasSuffix || len(part) > longestPart+1+suffixLength):
			return false
		}
	}
	return written || !hasCapitals && hasSuffix && (len(parts[0]) < suffixLength || oddness(parts[0]) < oddEnough)
}

func isHost(before, word, after string) bool {
	dot := strings.LastIndexByte(word, '.')
	domain := word[dot+1:]
	switch {
	case dot < 0:
		return false
	case !all(domain, lower) || strings.HasSuffix(before, "/") && !strings.HasSuffix(before, "//") && !slices.Contains(topLevelDomains, domain):
		return false
	}
	for label := range strings.SplitSeq(word, ".") {
		if classesOf(label).mixesCase() && oddness(label) >= oddEnough {
			return false
		}
	}
	return slices.Contains(topLevelDomains, domain) || strings.HasSuffix(before, "://") && !strings.HasPrefix(after, "@") ||
		strings.Count(word, ".") > 1 && (len(domain) == 2 || isCommonWord(domain))
}

// isProgram is whether a word is the program that a journal names before its process ID, in a line that is quoted. The journal cuts it to 15 bytes.
func isProgram(word, after string) bool {
	return len(word) <= 15 && strings.HasPrefix(after, "[") && strings.HasPrefix(after[skip(after, 1, digit):], "]: ")
}

var (
	idLabel      = regexp.MustCompile(`(?:^|[ ._-])(?i:u?u?ids?|guid)$|[a-z](?:U?U?IDs?|Ids?|Uu?id|Guid|GUID)$|(?i:(?:client|tenant|object|app|principal|subscription|request|correlation|boot|machine)id|[ug]uid)$`)
	requestLabel = regexp.MustCompile(`(?i)(?:request|correlation|trace|operation|activity|tracking)[ _-]?id$`)
	secretLabel  = regexp.MustCompile(`(?i)secret|session|token|key|pass|auth|licen[cs]e`)
	ownerLabel   = regexp.MustCompile(`(?i)(?:subscriptions?|tenants?|client|principal|identity|application|identifier|directory|operations|podname|role(?:definition|assignment)s?|microsoftonline\.\w+|sts\.windows\.net)$`)
	digestLabel  = regexp.MustCompile(`(?i)(?:sha-?\d+|md5|digest|checksum|hash|commit|revision|fingerprint|thumbprint|serial|keysig|no_pubkey)$`)
	runtimeLabel = regexp.MustCompile(`(?i)(?:containerd?|sandbox|task|cri-o|docker)$`)
	hostLabel    = regexp.MustCompile(`(?i)(?:node|nodeclaim|machine|host|pod|computer)(?:s|-?name)?$|^lookup$`)
	// keyVaultBefore is the ID of a key or a secret in Azure's Key Vault, before its version.
	keyVaultBefore = regexp.MustCompile(`\.vault\.azure\.\w+/\w+/[\w-]+/$`)
	// imageBefore is an image's registry and repository, before its tag.
	imageBefore = regexp.MustCompile(`(?:^|[\s"'=])[a-z0-9-]+(?:\.[a-z0-9-]+)+(?::\d+)?(?:/[a-z0-9._-]+)+:$|/manifests/$`)
)

// isLabelled is whether the text before a word says that it is an ID, a digest, a tag or a host's name, and the word has that form.
func isLabelled(before, word string) bool {
	set := classesOf(word)
	if !set.mixesCase() && len(word) <= 64 && (strings.HasSuffix(before, ":") || strings.HasSuffix(before, "s/")) && imageBefore.MatchString(tail(before, 200)) {
		return true
	}
	if strings.HasSuffix(before, "/") && keyVaultBefore.MatchString(tail(before, 200)) {
		return len(word) == 32 && set&pastHex == 0
	}
	earlier, name, between := labelOf(tail(before, 48))
	if name == "" {
		return false
	}
	phrase := name
	if len(name) <= len("id") {
		phrase = earlier + " " + name
	}
	isUUID, isHex := uuid.MatchString(word), set&(pastHex|joiner) == 0
	switch {
	case secretLabel.MatchString(phrase) && !digestLabel.MatchString(name) || strings.Contains(strings.ToLower(name), "pass"):
		return false
	case requestLabel.MatchString(phrase):
		return true
	// OpenSSL's code for an error.
	case name == "error" && between == ":":
		return isHex && len(word) == 8
	case isUUID:
		return idLabel.MatchString(name) || ownerLabel.MatchString(name)
	case isHex && (digestLabel.MatchString(name) || len(word) == 64 && runtimeLabel.MatchString(name) || len(word) >= 32 && idLabel.MatchString(name)):
		return true
	}
	hasParts := strings.Contains(word, "-") && len(word) <= 63
	return !set.mixesCase() && (hasParts || len(word) <= longestHostName && (between != " " || name == "lookup")) && hostLabel.MatchString(name)
}

// labelOf returns the last two words before a value, and what stands between them and it. An expression would try every start.
func labelOf(before string) (earlier, name, between string) {
	const longestBetween = 8
	words := strings.TrimRight(before, `\"' :=([/#`)
	if between = before[len(words):]; between == "" || len(between)-strings.Count(between, `\`) > longestBetween || strings.HasSuffix(between, `\`) {
		return "", "", ""
	}
	name = words[len(trimClasses(words, alphanumeric|joiner)):]
	name = name[skip(name, 0, digit|joiner):]
	if rest, ok := strings.CutSuffix(words[:len(words)-len(name)], " "); ok {
		earlier = rest[len(trimClasses(rest, letter)):]
	}
	return earlier, name, between
}

// trimClasses removes the characters of a set from the end of a text.
func trimClasses(text string, set classes) string {
	for text != "" && is(text[len(text)-1], set) {
		text = text[:len(text)-1]
	}
	return text
}

func tail(text string, n int) string { return text[max(0, len(text)-n):] }

// location is a path or an ID whose parts are all names.
type location int

const (
	nowhere location = iota
	systemPathPart
	windowsPathPart
	resourceIDPart
)

// locate returns the location that a word begins or goes on with. The separator is what stands before it, back to the last word.
func (l location) locate(separator, word, after string, first bool) location {
	switch {
	// Undoing escapes makes a line break of the \n in C:\node.
	case l == windowsPathPart && strings.Trim(separator, "\\\n:") == "",
		len(word) == 1 && strings.ContainsAny(word, "CDcd") && (first || len(separator) > 1) && (strings.HasPrefix(after, `:\`) || strings.HasPrefix(after, ":\n")):
		return windowsPathPart
	case l != nowhere && separator != "" && strings.Trim(separator, "/.:@~_-*") == "" && (l == resourceIDPart || separator[0] != ':'):
		return l
	case word == "arn" && strings.HasPrefix(after, ":aws"):
		return resourceIDPart
	case !strings.HasSuffix(separator, "/") || !strings.HasPrefix(after, "/"):
		return nowhere
	case strings.EqualFold(word, "subscriptions") && uuid.MatchString(after[1:min(len(after), 1+uuidLength)]), strings.EqualFold(word, "resourceGroups"),
		strings.HasPrefix(word, "Microsoft."):
		return resourceIDPart
	case (first || len(separator) > 1 && separator != "://") && slices.Contains(systemFolders, word):
		return systemPathPart
	}
	return nowhere
}

// holds is whether a word can be a part of the location. Nothing on a node is named in long, mixed case.
func (l location) holds(word string, generated bool) bool {
	const temporaryName = len("tmp.0123456789")
	return l == resourceIDPart || l == windowsPathPart && !generated ||
		l == systemPathPart && (!classesOf(word).mixesCase() || len(word) <= temporaryName && strings.HasPrefix(word, "tmp"))
}
