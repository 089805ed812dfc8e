# filters.sh: the awk programs of probe.sh. Each reads the text that it is given and prints part of it.
# None starts a program, opens a file by itself or writes one.

# All text goes through clean(), which makes it fit in a record. Secrets stay in it: the controller removes them.
cleaning='
# trace_at returns where the command starts in a line that "set -x" printed, or 0.
function trace_at(line) {
  if (!index(line, "+ ") || !match(line, /(^ *|^[a-z-]+: |]:? |[0-9]:[0-9][0-9][^ ]* (([^ ]+ )?[^ ]+: )?|[}])\++ /)) return 0
  return substr(line, RSTART + RLENGTH) ~ /^([ -]|[^ =]+:( |$)|[^ =\047]+ +[:=] )/ ? 0 : RSTART + RLENGTH
}

# drop_blobs leaves out long base64 and hexadecimal, which gzip cannot shrink. Paths, IDs and digests stay.
function drop_blobs(line,   done, run, size, capitals, groups) {
  while (match(line, LONG_RUN)) {
    done = done substr(line, 1, RSTART - 1); run = capitals = groups = substr(line, RSTART, RLENGTH); line = substr(line, RSTART + RLENGTH)
    size = length(run)
    done = done (gsub(/[A-Z]/, "", capitals) * 4 >= size && gsub(/[A-Z]+/, "", groups) * 7 >= size || size > 128 && run !~ /[\/_-]/ ? "[...]" : run)
  }
  return done line
}

# clip keeps both ends, since a Go error ends in its cause, and leaves no part of a word.
function clip(line, most,   head, tail) {
  if (length(line) <= most) return line
  head = substr(line, 1, int(most * 0.45))
  tail = substr(line, length(line) - int(most * 0.55) + 1)
  sub(/[^ ]*$/, "", head)
  sub(/^[^ ]*/, "", tail)
  return head "[cut]" tail
}

function clean(line, most) {
  line = clip(line, 8000)
  gsub(/\033\[[0-9;]*[A-Za-z]|\r+$|\342\200\213/, "", line)
  gsub(/[^ -~\200-\377]/, " ", line)
  return clip(drop_blobs(line), most)
}

BEGIN { OFS = "\t"; LONG_RUN = sprintf("%60s+", ""); gsub(/ /, "[A-Za-z0-9+/_-]", LONG_RUN) }
'

# Finds the entries of phrases.txt that know a line.
matching='
function load_known(   rows, count, i, field, shared, list, size, j) {
  count = split(ENVIRON["KNOWN"], rows, "\n")
  for (i = 1; i <= count; i++) {
    if (rows[i] ~ /^[a-z]/) { split(rows[i], field, " "); entry_kind[++entries] = field[1]; takes[entries] = field[2]; continue }
    if (match(rows[i], /^@[0-9]+[|]/)) { j = substr(rows[i], 1, RLENGTH); shared[j] = shared[j] substr(rows[i], RLENGTH + 1); continue }
    while (match(rows[i], /@[0-9]+[|]/)) rows[i] = substr(rows[i], 1, RSTART - 1) shared[substr(rows[i], RSTART, RLENGTH)] substr(rows[i], RSTART + RLENGTH)
    size = split(substr(rows[i], 2), list, "|")
    for (j = 2; j < size; j++) {
      if (list[1] != "any") { others[entries, list[1]] = others[entries, list[1]] list[j] "|"; continue }
      written[++leads] = list[j]; lead_entry[leads] = entries; gsub(/^~|~$/, "", list[j]); lead[leads] = list[j]
    }
  }
}

# choose lists, once for each class of line, the phrases that can begin a match.
function choose(class,   i) {
  if (!entries) load_known()
  class_from[class] = selected + 1
  for (i = 1; i <= leads; i++) if (takes[lead_entry[i]] ~ class) { chosen[++selected] = lead[i]; chosen_lead[selected] = i }
  class_to[class] = selected
}

# splits_word is whether an offset of the line is inside a word. Each hump of CamelCase is a word.
function splits_word(at) { return at > 1 && substr($0, at - 1, 2) ~ /^[A-Za-z0-9][a-z0-9]$/ && substr($0, at - 2, 1) != "\\" }

function holds(phrase,   open_start, open_end, at, skip) {
  open_start = sub(/^~/, "", phrase); open_end = sub(/~$/, "", phrase)
  while ((skip = index(substr(folded, at + 1), phrase)) > 0) {
    at += skip
    if ((open_start || !splits_word(at)) && (open_end || !splits_word(at + length(phrase)))) return 1
  }
  return 0
}

function holds_any(phrases,   list, i) {
  for (i = split(phrases, list, "|") - 1; i > 0; i--) if (holds(list[i])) return 1
  return 0
}

# matches lists the entries that know the line, whose lower case is in folded. The class is a pattern for what they take.
function matches(class,   i, end, entry, tried, found) {
  if (!(class in class_to)) choose(class)
  gsub(/[\047|{@]/, "?", folded)
  end = class_to[class]
  for (i = class_from[class]; i <= end; i++) {
    if (!index(folded, chosen[i]) || (entry = lead_entry[chosen_lead[i]]) == tried || !holds(written[chosen_lead[i]])) continue
    tried = entry
    if ((others[entry, "with"] == "" || holds_any(others[entry, "with"])) && !holds_any(others[entry, "not"])) found = found " " entry
  }
  return found
}
'

# Folds a log into the first and last line of each shape, and ranks the shapes.
folding=$matching'
function odd_quotes(text) { gsub(/\047\\\047\047/, "", text); return gsub(/\047/, "", text) % 2 }
function opens_quote(line) { return index(line, "\047") && trace_at(line) && line ~ /[ =]\047/ && odd_quotes(line) }

# An error stands alone, as when a script keeps one in a variable.
function reports_error() { return tolower($0) ~ /error|fail|unable|cannot|can..?.?.?t |could not|timed out|refused|denied|not found/ }

# in_quotes finds the further lines of a quoted word of a traced command.
function in_quotes(   at) {
  if (quoted_lines > 0 && index($0 " ", quoted_tag) && !trace_at($0)) {
    quoted_lines = odd_quotes($0) ? 0 : quoted_lines - 1
    return !reports_error()
  }
  if (!index($0, "+ ") || !quoted_lines && !index($0, "\047") || !(at = trace_at($0))) return 0
  quoted_lines = opens_quote($0) ? 100 : 0
  # In a journal, other writers may come between.
  quoted_tag = match(substr($0, 1, at - 1), /[^ ]+: \++ $/) ? substr($0, RSTART, index(substr($0, RSTART), " ")) : " "
  return 0
}

# in_pem finds the body of a key or a certificate.
function in_pem() {
  if (pem_lines > 0 && $0 ~ /(^|[ \t])[A-Za-z0-9+\/=]+\r?$/ && (!reports_error() || length($NF) > 40)) return pem_lines--
  pem_lines = index($0, "-----BEGIN ") && $0 !~ /-----END/ ? 100 : 0
  return 0
}

# in_value finds a value whose name is on an earlier line: a YAML block, "value:" under "name:", or a lone word after a colon.
function in_value(   text, named) {
  named = naming; naming = $0 ~ /([:=\\]|[|>][-+]?) *\r?$/
  if (!named && !naming && !block_indent && !index($0, "alue")) return 0
  text = $0
  sub(/^[^ ]+ [^ ]+ [^ ]+\[[0-9]+]: /, "", text)
  if (block_indent && match(text, /^ */) && (RLENGTH >= block_indent || RLENGTH == length(text))) return !reports_error()
  block_indent = text ~ /^[ -]*[A-Za-z0-9_.-]+: +[|>][-+]?\r?$/ && match(text, /^[ -]*/) ? RLENGTH + 1 : 0
  return text ~ /^ *"?[vV]alue"?: / || named && !naming && text ~ /^[ \t]*[^ ]+ *\r?$/
}

# Lines are chosen one by one. So one that only goes on from another is never chosen: without that other,
# the controller could not tell that it is a secret. Each of the three must see every line.
function continues() { return in_quotes() + in_pem() + in_value() }

# kind_of sorts a line by its own words, which is all that there is to go by for an error that no rule knows.
function kind_of(line) {
  if (line ~ /] flag: --|(^|: )  +(-[a-z], )?--[a-z]|^ci-info|"exitcode":|should be set via the config file/) return "chatter"
  if (trace_at(line)) {
    if (line ~ /\+ (\047?\[|(local|return|shift|break|continue|date|echo|true|for|seq|jq -n|check_cse_timeout)( |$)|[a-z_0-9]+\+?=)/) return "bookkeeping"
    return line ~ /\+ exit [1-9]/ ? "fatal" : "command"
  }
  if (line ~ /level=info/ || line ~ /(^| )i[0-9][0-9][0-9][0-9] / && line !~ /err=|] "?(fail|error|unable)/) return "info"
  if (line ~ /(^| )(f[0-9][0-9][0-9][0-9]|panic:) |fatal/) return "fatal"
  if (line ~ /(^| )[ew][0-9][0-9][0-9][0-9] |^e: |err[:=]|: line [0-9]+: |curl: \(|error|fail|can.?no?t|can.t|could ?n.t|unable|denied|refused|rejected/ ||
      line ~ /forbidden|unauthorized|invalid|malformed|not found|no such|not exist|missing|time(d )?out|unknown|unexpected|unsupported|unreachable/)
    return "error"
  return "plain"
}

function class_of(kind) {
  if (trace_at(folded)) return "t"
  if (folded ~ /^[^ ]+ [^ ]+ systemd\[1]: /) return "d"
  return (name == "journal/kubelet" ? "[ks]" : name == "journal/containerd" ? "[rs]" : "[krds]") (kind == "info" ? ".*i" : "")
}

function least(a, b) { return a < b ? a : b }

function note(id) {
  kinds[id] = kind; known_by[id] = found
  first[id] = $0; first_at[id] = NR; before[id] = previous; two_before[id] = earlier; count[id] = 0
  first_command[id] = command; first_command_at[id] = command_at
}

# Kubelet prints the whole of an event that it could not send, after the error that matters.
function cell(at, repeats, line) {
  sub(/ event="&Event[{].*/, "", line)
  line = clean(line, rank <= 20 ? 900 : 500)
  # A quote that stayed open would take in the next line that is sent.
  return at OFS repeats OFS line (opens_quote(line) ? "\047" : "")
}

# context is a line that tells what another means: the traced command that printed it, or its neighbour.
function context(at, line, about) { return line != "" && at != about && about - at < 200 ? OFS cell(at, 0, line) : "" }

# nearness counts the shapes of a group that come before this one: the latest, then those nearer an end of the log.
function nearness(id, group) {
  return id == latest[group] ? 0 : 1 + least(place[id, group], total[group] - 1 - place[id, group])
}

function join(id, group) {
  place[id, group] = total[group]++
  if (!(group in latest) || last_at[id] > last_at[latest[group]]) latest[group] = id
}

# sort_shape settles the kind of a shape, and puts it in the groups that it competes in.
function sort_shape(id,   list, i, cause) {
  for (i = split(known_by[id], list, " "); i > 0; i--) if (entry_kind[list[i]] == "routine") kinds[id] = "echo"
  for (i = split(known_by[id], list, " "); i > 0; i--) {
    join(id, list[i])
    if (kinds[id] != "echo" && entry_kind[list[i]] ~ /rule|symptom/) explained[id] = 1
  }
  if (kinds[id] == "error" || kinds[id] == "fatal") join(id, "errors")
  if (kinds[id] == "error") {
    # Of errors that end in the same cause, one says nearly all.
    cause = last[id]
    sub(/.*: /, "", cause); gsub(/[0-9]+|\\"[^"]*"|" [a-zA-Z]+=.*|"/, "", cause)
    kinds[id] = known_by[id] != "" || causes[cause]++ > 1 ? "echo" : count[id] > 10 ? "frequent" : "rare"
  }
  join(id, kinds[id])
  if (last[id] ~ /containerd.*cni config load failed/) join(id, "cni")
}

# known_rank is the best rank that an entry gives the shape.
function known_rank(id,   list, i, kind, best) {
  best = 999
  for (i = split(known_by[id], list, " "); i > 0; i--) {
    kind = entry_kind[list[i]]
    if (kind ~ /rule|symptom/ && !explained[id]) kind = "routine"
    best = least(best, base[kind] + step[kind] * nearness(id, list[i]))
  }
  return best
}

function shape_holds(id, phrases) {
  $0 = last[id]; folded = tolower($0); gsub(/[\047|{@]/, "?", folded)
  return holds_any(phrases)
}

# is_telling finds a test of a file, which a script may wait or end on, and the "true" that excuses an error.
function is_telling(line) { return line ~ /\+ (true$|\047?\[+\047? (\047?!\047? )?-[bdefsSx] )/ }

function within_ten(a, b) { return a - b <= 10 && b - a <= 10 }

# is_near is whether the shape has the rest of an error that a rule knows. Only its first and last lines are sent, so only they count.
function is_near(id,   i) {
  for (i = 1; i <= spread; i++)
    if ((within_ten(first_at[id], spread_at[i]) || within_ten(last_at[id], spread_at[i])) && shape_holds(id, spread_phrases[i])) return 1
  return 0
}

BEGIN {
  name = clean(ENVIRON["NAME"], 200)
  # A shape ranks at the base of its kind, plus a step for each shape that comes before it.
  split("rule 8 10 mark 12 14 symptom 14 12 fatal 12 4 rare 24 3 frequent 26 4 hint 28 99 routine 60 40 echo 90 8 " \
    "command 200 4 plain 200 4 info 200 4 bookkeeping 999 0 chatter 999 0", table, " ")
  for (i = 1; i in table; i += 3) { base[table[i]] = table[i + 1]; step[table[i]] = table[i + 2] }
}
/<probe: [a-z]+>$/ { sub(/.*<probe: /, ""); sub(/>/, ""); print 0, "gap", name, $0; marks++; next }
continues() || $0 == "" { next }
{
  if (length($0) > 8000) $0 = clip($0, 7900)
  after[previous_id = id] = $0
  shape = $0
  # The spaces go too, since klog pads a process ID to its width.
  gsub(/ *[0-9][0-9a-f]*/, "", shape)
  if (shape ~ /(exit|code:?|status:?)$/) shape = shape $NF
  if (shape in ids) id = ids[shape]
  else {
    kind = kind_of(folded = tolower($0))
    found = kind == "chatter" || kind == "bookkeeping" && !index(folded, "kubelet") ? "" : matches(class_of(kind))
    if (shapes < 3000) note(id = ids[shape] = ++shapes)
    else {
      # Too many shapes to remember: from here on, only the latest of each kind are kept.
      slot = kind found " " (spilled[kind found]++ % (found == "" ? 30 : 3))
      if (!(slot in slots)) slots[slot] = ++shapes
      note(id = slots[slot])
    }
  }
  if (kinds[id] == "command") { command = $0; command_at = NR } else if (kinds[id] == "bookkeeping") command = ""
  next_id[previous_id] = id; earlier = previous
  count[id]++; last[id] = previous = $0; last_at[id] = NR; after[id] = ""
  last_command[id] = command; last_command_at[id] = command_at
}
END {
  for (id = 1; id <= shapes; id++) { sort_shape(id); ending_at[last_at[id]] = id }
  for (i = 1; i <= entries; i++)
    if (others[i, "near"] != "" && (i in latest) && !shape_holds(latest[i], others[i, "near"])) {
      spread_at[++spread] = last_at[latest[i]]; spread_phrases[spread] = others[i, "near"]
    }
  # The tail shows what was under way, whether that is a loop, and how long the log went on. It skips what only counts and waits.
  for (at = NR; at > 0 && at > NR - 300 && tail < 30; at--) {
    if (!(at in ending_at) || kinds[id = ending_at[at]] == "chatter" || kinds[id] == "bookkeeping" && at < NR && (tail >= 8 || !is_telling(last[id]))) continue
    tail_rank[id] = (source == "journal" && tail ? 50 : 16) + (source == "log" ? 3 : 6) * tail
    if (source != "unit" || last[id] !~ / systemd\[1]: /) tail++
    else tail_rank[id] += 20
  }
  # A known line and the one after it, if both recur, are a loop.
  for (id = 1; id <= shapes; id++) if (explained[id] && count[id] > 1 && count[next_id[id]] > 1 && source == "log") in_loop[next_id[id]] = known_rank(id) + 6
  for (id = 1; id <= shapes; id++) {
    kind = kinds[id]
    rank = base[kind] + step[kind] * nearness(id, kind)
    if (source != "unit" && (id, "errors") in place && (id == latest["errors"] || place[id, "errors"] == 0)) rank = least(rank, 15)
    if (id in tail_rank) rank = least(rank, tail_rank[id])
    if (id in in_loop) rank = least(rank, in_loop[id])
    # A line that a rule knows is worth much even in a log that is not.
    rank = least(rank + penalty, least(is_near(id) ? base["rule"] + 1 : 999, known_rank(id)) + (source == "unit" ? penalty + 10 : int(penalty / 5)))
    # Why containerd has no CNI, which kubelet is not told. On a healthy node it has merely none yet.
    if ((id, "cni") in place && id == latest["cni"]) rank = least(rank, last[id] ~ /no network config found/ ? 45 : 18)
    if (rank > 300) continue
    record = cell(first_at[id], 0, first[id])
    if (count[id] > 1) record = record OFS cell(last_at[id], count[id] - 2, last[id])
    if (source != "journal" && rank < 60 && (explained[id] || kind ~ /fatal|rare|frequent/)) {
      record = record context(last_command_at[id], last_command[id], last_at[id])
      if (explained[id]) record = record context(last_at[id] + 1, after[id], last_at[id])
      neighbours = context(first_at[id] - 1, before[id], first_at[id])
      if (explained[id]) neighbours = neighbours context(first_at[id] - 2, two_before[id], first_at[id])
      if (count[id] > 1) neighbours = neighbours context(first_command_at[id], first_command[id], first_at[id])
      if (neighbours != "") print rank + 12, "lines", name neighbours
    }
    needed += rank <= 20
    print rank, (rank <= 20 ? "needed" : "lines"), name, record
  }
  if (NR || name == "journal/kubelet") print 0, "file", name, NR - marks, needed + 0
}'

# Prints each file as one record, since half a configuration file would mislead.
copying='
# is_plain_label is whether kubelet accepts a label, and no rule reads it.
function is_plain_label(label,   part) {
  if (label !~ /^([a-z0-9]+([.-][a-z0-9]+)*\/)?[A-Za-z0-9]([A-Za-z0-9_.-]*[A-Za-z0-9])?=([A-Za-z0-9]([A-Za-z0-9_.-]*[A-Za-z0-9])?)?$/) return 0
  if (label ~ /(kubernetes|k8s)\.io\/|^karpenter\.sh\//) return 0
  sub(/.*\//, "", label); split(label, part, "=")
  return length(part[1]) < 64 && length(part[2]) < 64
}

# shorten leaves such labels out of a list of labels, but for its first and last.
function shorten(line,   done, labels, count, i) {
  while (match(line, /(NODE_LABELS|--node-labels)[= ][^ ]+/)) {
    done = done substr(line, 1, RSTART - 1); count = split(substr(line, RSTART, RLENGTH), labels, ","); line = substr(line, RSTART + RLENGTH)
    for (i = 1; i <= count; i++) if (i == 1 || i == count || !is_plain_label(labels[i])) done = done (i > 1 ? "," : "") labels[i]
  }
  return done line
}

# confines is whether a line of a unit limits what its process may do.
function confines() {
  return /^(Protect|Private|Restrict|IPAddress|Memory(Max|Limit)|[A-Za-z]*(User|Groups?|Paths)=|(WorkingDirectory|StandardOutput|CapabilityBoundingSet|SystemCallFilter|JoinsNamespaceOf)=)/
}

function flush() {
  if (name == "") return
  print 0, "file", name, lines
  if (size > LONG && short != text) text = short OFS "# nodeclaim-doctor left out node labels that kubelet accepts."
  # A file that is still long waits until the errors of the logs are in. One that confines kubelet may be why they are so many.
  if (length(text) < 16000) print (length(text) > LONG ? rank + 50 : confining ? 11 : rank), "text", name text
}
BEGIN { LONG = 2800 }
FNR == 1 { flush(); name = clean(substr(FILENAME, length(root) + 1), 200); text = short = ""; size = confining = 0 }
{
  lines = FNR
  # An indented line goes with the setting that it continues.
  if (FNR == 1 || /^[^ \t#]/) unwanted = name ~ /\.(service|conf)$/ && !/^(\[Service|Environment|ExecStart=|Condition|[ \t])/ && !confines()
  if (name ~ /\/kubelet\.service/ && confines()) confining = 1
  skip = unwanted || /^[ \t]*#/
  if (length(short) >= 16000) next
  line = skip ? "" : clean($0, 5000)
  text = text OFS line; size += skip ? 0 : length($0)
  short = short OFS (skip || !/LABELS|labels/ ? line : clean(shorten($0), 5000))
}
END { flush() }'

# Reads jobs, as "ID UNIT TYPE STATE", then the order of their units, and prints the running jobs that kubelet waits for.
waiting='
function visit(unit,   earlier, count, i) {
  if (!(unit in state) || seen[unit]++) return
  if (state[unit] == "running") { if (unit != "kubelet.service") print unit; return }
  count = split(after[unit], earlier, " ")
  for (i = 1; i <= count; i++) visit(earlier[i])
}
$1 ~ /^[0-9]+$/ { state[$2] = $4; next }
sub(/^Id=/, "") { id = $0 }
sub(/^After=/, "") { gsub(/"/, ""); gsub(/\\\\/, "\\"); list = $0 }
!NF { after[id] = list; id = list = "" }
END { after[id] = list; visit("kubelet.service") }'

# Reads /proc/PID/stat, which holds no argument, and prints the oldest provisioning program that has a child, and all below it.
descending='
match($0, /\(.*\)/) && split(substr($0, RSTART + RLENGTH), field, " ") > 20 && field[1] != "Z" {
  name[$1] = substr($0, RSTART + 1, RLENGTH - 2); gsub(/[^!-~]/, "_", name[$1])
  parent[$1] = field[2]; age[$1] = int(uptime - field[20] / 100); children[field[2]] = children[field[2]] " " $1
}
END {
  for (id in name)
    if (name[id] ~ /^(cloud-init|nodeadm|aks-node-contro|custom-script-e)$/ && (id in children) && (top == "" || age[id] > age[top])) top = id
  for (queue = top; i < 20 && split(queue, ids, " ") > i; queue = queue children[id]) { id = ids[++i]; print id, parent[id], age[id], name[id] }
}'

# Reads the environment as systemd builds it for kubelet, and prints only its proxy, without a password, and three of its flags.
settling='
function assign(text,   at) {
  sub(/=[$]\047/, "=", text); gsub(/["\047]/, "", text)
  if (text ~ /^[A-Za-z_][A-Za-z0-9_]*=/) { at = index(text, "="); value[substr(text, 1, at - 1)] = substr(text, at + 1) }
}
function either(name) { return value[toupper(name)] != "" ? value[toupper(name)] : value[name] }
sub(/\\$/, "") { begun = begun $0; next }
{ $0 = begun $0; begun = "" }
sub(/^ExecStart=.* argv\[]=/, "") { sub(/ ; .*/, ""); command = $0; next }
sub(/^Environment=/, "") { while (match($0, /"[^"]*"|[^ ]+/)) { assign(substr($0, RSTART, RLENGTH)); $0 = substr($0, RSTART + RLENGTH) }; next }
{ assign($0) }
END {
  while (match(command, /[$][{]?[A-Za-z0-9_]+[}]?/)) {
    name = substr(command, RSTART, RLENGTH); gsub(/[^A-Za-z0-9_]/, "", name)
    flags = flags substr(command, 1, RSTART - 1) value[name]; command = substr(command, RSTART + RLENGTH)
  }
  count = split(flags command, word, " ")
  for (i = 1; i <= count; i++) {
    paths = "^--(config|config-dir|kubeconfig|image-credential-provider-(config|bin-dir))"
    if (word[i] ~ (paths "$")) word[i] = word[i] "=" word[i + 1]
    if (sub(/^--register-node$/, "&=true", word[i]) || word[i] ~ /^--register-node=/ || word[i] ~ (paths "=")) { sub(/=/, " ", word[i]); print word[i] }
  }
  proxy = either("https_proxy")
  if (sub(/\/\/.*@/, "//", proxy) || sub(/.*@/, "", proxy)) print "login withheld"
  if (proxy ~ /^(https?:\/\/)?[A-Za-z0-9.-]+(:[0-9]+)?\/?$/) { print "proxy", proxy; print "except", either("no_proxy") }
}'

# What a node that cannot encrypt may send: numbers, states, and names that stand in this script.
measuring='
function unit(id) {
  if (id ~ /^(kubelet|containerd|crio|nodeadm-config|nodeadm-run|aks-node-controller|secure-tls-bootstrap)\.service$/) return id
  if (!(id in alias)) alias[id] = "withheld-" (++aliases)
  return alias[id]
}
/^(clock|uptime|written|aks)\t[0-9]+$|^(aks|cloud-init)\t(running|done|error)$|^kubelet\tmissing$|^(api|lookup)\t(proxied|exit [0-9]+)$/
/^api\t[Dd]ate: [A-Z][a-z][a-z], [0-9]+ [A-Z][a-z][a-z] [0-9]+ [0-9:]+ GMT$/
/^api\thost / { print "api\thost" }
/^proxy\tproxy / { print "api\tproxied" }
match($0, /^kubelet\tKubernetes v[0-9]+\.[0-9]+\.[0-9]+|^api\tHTTP\/[0-9.]+ [0-9]+/) { print substr($0, 1, RLENGTH) }
/^(space|inodes)\t[0-9]+ [^ ]+ \/(var\/(lib\/kubelet|lib\/containerd|log))?$/ { print $1 "\t" $2, $4 }
/^unit\t[^ ]+ [a-z-]+ [a-z-]+ [a-z-]+ [a-z-]+ [0-9]+ [01]$/ { print "unit\t" unit($2), $3, $4, $5, $6, $7, $8 }
/^blocks-kubelet\t/ { print $1 "\t" unit($2) }'
