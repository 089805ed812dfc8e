# Every secret here is made up. Some are spelt with an escape, so that no scanner takes this file for a leak.

# The redactor may not leave "plnt", in any case, or the text named by "gone". "want" is the exact result.
secrets:
- text: '    token: abcdef.plntd2c3b4a59687'
  want: '    token: [REDACTED]'
- text: TLS_BOOTSTRAP_TOKEN="abcdef.plntd2c3b4a59687" NEXT=1
  want: TLS_BOOTSTRAP_TOKEN="[REDACTED]" NEXT=1
- text: kubeadm join api:6443 --token abcdef.plntd2c3b4a59687 --v=5
  want: kubeadm join api:6443 --token [REDACTED] --v=5
- text: tried abcdef.plntd2c3b4a59687. It failed
  want: tried [REDACTED]. It failed
- text: the token is abcdef.plntklmnopqrstuv
  want: the token is [REDACTED]
- text: 'curl -H Authorization: Bearer abcdef.plntd2c3b4a59687 https://api'
  want: 'curl -H Authorization: Bearer [REDACTED] https://api'
- text: '-H "authorization: Basic Zq7PLNTw9Xr4Tn2=="'
  want: '-H "authorization: Basic [REDACTED]"'
- text: sent bearer Zq7PLNTw9Xr4Tn2 twice
  want: sent bearer [REDACTED] twice
- text: got eyJhbGciOiJub25lIn0.eyJzdWIiOiJ0ZXN0In0.Zq7PLNTw9Xr4Tn2 back
  want: got [REDACTED] back
- text: using k8s-aws-v1.Zq7PLNTw9Xr4Tn2
  want: using [REDACTED]
- text: '{"aadClientSecret": "a b\"cZq7PLNTw9Xr4Tn2", "cloud": "x"}'
  want: '{"aadClientSecret": "[REDACTED]", "cloud": "x"}'
- text: '{"password":"plnt","user":"me"}'
  want: '{"password":"[REDACTED]","user":"me"}'
- text: '{"password":123456}'
  gone: '123456'
  want: '{"password":[REDACTED]'
- text: '  password: correct plnt battery'
  want: '  password: [REDACTED]'
- text: '  clientSecret: plntcase'
  want: '  clientSecret: [REDACTED]'
- text: 'token-secret: plntd2c3b4a59687'
  want: 'token-secret: [REDACTED]'
- text: bootstrap-token = "Zq7PLNTw9Xr4Tn2"
  want: bootstrap-token = "[REDACTED]"
- text: "  password = 'it is Zq7PLNTw9Xr4Tn2'"
  want: "  password = '[REDACTED]'"
- text: DB_PASSWORD=two plnts
  want: DB_PASSWORD=[REDACTED]
- text: aws_secret_access_key = Zq7PLNTw9Xr4Tn2/x
  want: aws_secret_access_key = [REDACTED]
- text: login --password plnt --user me
  want: login --password [REDACTED] --user me
- text: az login --service-principal -u id -p Zq7PLNTw9Xr4Tn2 --tenant t
  want: az login --service-principal -u id -p [REDACTED] --tenant t
- text: curl -u me:Zq7PLNTw9Xr4Tn2 https://host
  want: curl -u me:[REDACTED] https://host
- text: config {User:me Password:plnt Host:h}
  want: config {User:me Password:[REDACTED] Host:h}
- text: 'Jan  2 03:04:05 node sh[1]: the password: plnter22'
  want: 'Jan  2 03:04:05 node sh[1]: the password: [REDACTED]'
- text: '--certificate-key 5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e'
  gone: '5e5e5e5e'
  want: '--certificate-key [REDACTED]'
- text: "[upload-certs] Using certificate key:\n5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e"
  gone: '5e5e5e5e'
  want: "[upload-certs] Using certificate key:\n[REDACTED]"
- text: HTTPS_PROXY=http://me:p@ssZq7PLNTw9Xr4Tn2@proxy:3128/
  want: HTTPS_PROXY=http://me:[REDACTED]@proxy:3128/
- text: proxy http://me:a/Zq7PLNTw9Xr4Tn2@proxy:3128
  want: proxy http://me:[REDACTED]@proxy:3128
- text: http_proxy=me:Zq7PLNTw9Xr4Tn2@proxy:3128
  want: http_proxy=me:[REDACTED]@proxy:3128
- text: GET https://s.example/log?sv=2024&sig=Zq7PLNTw9Xr4Tn2%3D&se=2026
  want: GET https://s.example/log?sv=2024&sig=[REDACTED]&se=2026
- text: https://b.example/o?X-Amz-Signature=5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e&X-Amz-Security-Token=Zq7PLNTw9Xr4Tn2&v=1
  want: https://b.example/o?X-Amz-Signature=[REDACTED]&X-Amz-Security-Token=[REDACTED]&v=1
- text: "key AKI\x41PLNTQ7Q7Q7Q7Q7Q7 refused"
  want: key [REDACTED] refused
- text: AccountName=a;AccountKey=Zq7PLNTw9Xr4Tn2==
  want: AccountName=a;AccountKey=[REDACTED]
- text: SERVICE_PRINCIPAL_FILE_CONTENT=Zq7PLNTw9Xr4Tn2 A=1
  want: SERVICE_PRINCIPAL_FILE_CONTENT=[REDACTED] A=1
- text: data LS0tLS1CRUdJTiBFQyBQUklWQVRFIEtFWS0tLS0tCmRHaHBjeUJwY3lCdWJ5QnJaWGtzSUc5dWJIa2dabTl5ZEhrdFpXbG5hSFFnWW5sMFpYTWdiMllnZEdWNGRDNHUKZEdocGN5QnBjeUJ1YnlCclpYa3NJRzl1YkhrZ1ptOXlkSGt0WldsbmFIUWdZbmwwWlhNZ2IyWWdkR1Y0ZEM0dQpjMmh2Y25RPQotLS0tLUVORCBFQyBQUklWQVRFIEtFWS0tLS0t
  gone: CdWJ5QnJaWGtzSUc5dWJ
  want: data [REDACTED]
- text: data Ci0tLS0tQkVHSU4gRUMgUFJJVkFURSBLRVktLS0tLQpkR2hwY3lCcGN5QnVieUJyWlhrc0lHOXViSGtnWm05eWRIa3RaV2xuYUhRZ1lubDBaWE1nYjJZZ2RHVjRkQzR1CmRHaHBjeUJwY3lCdWJ5QnJaWGtzSUc5dWJIa2dabTl5ZEhrdFpXbG5hSFFnWW5sMFpYTWdiMllnZEdWNGRDNHUKYzJodmNuUT0KLS0tLS1FTkQgRUMgUFJJVkFURSBLRVktLS0tLQ==
  gone: '5QnVieUJyWlhrc0lHOXV'
  want: data [REDACTED]
- text: data DQotLS0tLUJFR0lOIEVDIFBSSVZBVEUgS0VZLS0tLS0KZEdocGN5QnBjeUJ1YnlCclpYa3NJRzl1YkhrZ1ptOXlkSGt0WldsbmFIUWdZbmwwWlhNZ2IyWWdkR1Y0ZEM0dQpkR2hwY3lCcGN5QnVieUJyWlhrc0lHOXViSGtnWm05eWRIa3RaV2xuYUhRZ1lubDBaWE1nYjJZZ2RHVjRkQzR1CmMyaHZjblE9Ci0tLS0tRU5EIEVDIFBSSVZBVEUgS0VZLS0tLS0=
  gone: jeUJ1YnlCclpYa3NJRzl
  want: data [REDACTED]
- text: "-----BEGIN EC PRIVATE\x20KEY-----\nPLNTcyBpcyBubyBrZXksIG9ubHkgZm9ydHktZWlnaHQgYnl0ZXMgb2YgdGV4dC4u\nPLNTcyBpcyBubyBrZXksIG9ubHkgZm9ydHktZWlnaHQgYnl0ZXMgb2YgdGV4dC4u\nPLNTcnQ=\n-----END EC PRIVATE\x20KEY-----\nnext"
  want: "-----BEGIN EC PRIVATE\x20KEY-----\n[REDACTED]\n[REDACTED]\n[REDACTED]\n-----END EC PRIVATE\x20KEY-----\nnext"
- text: "sh[1]: -----BEGIN EC PRIVATE\x20KEY-----\nsh[1]: PLNTcyBpcyBubyBrZXksIG9ubHkgZm9ydHktZWlnaHQgYnl0ZXMgb2YgdGV4dC4u\nsh[1]: PLNTcyBpcyBubyBrZXksIG9ubHkgZm9ydHktZWlnaHQgYnl0ZXMgb2YgdGV4dC4u\nsh[1]: PLNTcnQ=\nsh[1]: -----END EC PRIVATE\x20KEY-----"
  want: "sh[1]: -----BEGIN EC PRIVATE\x20KEY-----\nsh[1]: [REDACTED]\nsh[1]: [REDACTED]\nsh[1]: [REDACTED]\nsh[1]: -----END EC PRIVATE\x20KEY-----"
- text: "-----BEGIN PRIVATE\x20KEY-----\nPLNTcyBpcyBubyBrZXksIG9ubHkgZm9ydHktZWlnaHQgYnl0ZXMgb2YgdGV4dC4u\nnode not found"
  want: "-----BEGIN PRIVATE\x20KEY-----\n[REDACTED]\nnode not found"
- text: PLNTcyBpcyBubyBrZXksIG9ubHkgZm9ydHktZWlnaHQgYnl0ZXMgb2YgdGV4dC4u
  want: '[REDACTED]'
- text: "password: |\n  Zq7PLNTw9Xr4Tn2\nuser: me"
  want: "password: |\n  [REDACTED]\nuser: me"
- text: "- name: AZURE_CLIENT_SECRET\n  value: Zq7PLNTw9Xr4Tn2"
  want: "- name: AZURE_CLIENT_SECRET\n  value: [REDACTED]"
- text: '[{"name":"API_TOKEN","value":"Zq7PLNTw9Xr4Tn2"}]'
  want: '[{"name":"API_TOKEN","value":"[REDACTED]"}]'
- text: "pass\u001b[1mword=\u200bZq7PLNTw9Xr4Tn2\u0000\u0007"
  want: password=[REDACTED]
- text: + echo HTTPS_PROXY=http://egress:PLNTpx9@proxy.example:3128/
- text: + '[' -n http://egress:PLNTpx9@proxy.example:3128/ ']'
- text: "* Uses proxy env variable https_proxy == 'http://egress:PLNTpx9@proxy.example:3128/'"
- text: + echo PLNTrealm9
- text: + '[' -n k4d8fj.plnt3z7r1m5x8c2v ']'
- text: + kubeadm join api:6443 --token k4d8fj.plnt3z7r1m5x8c2v
- text: + kubeadm join api:6443 --control-plane --certificate-key plnt3f3f3f3f3f3f3f3f3f3f3f3f3f3f
- text: 'tokenSecret: plnt3z7r1m5x8c2v'
- text: '  certificateKey: plnt3f3f3f3f3f3f3f3f3f3f3f3f3f3f'
- text: '    activationCode: PLNTq8Zx3Vb7'
- text: + amazon-ssm-agent -register -code PLNTq8Zx3Vb7 -id 1b2c -region eu-west-1
- text: + export AWS_SECRET_ACCESS_KEY=PLNTq8Zx3Vb7
- text: + aws configure set aws_secret_access_key PLNTq8Zx3Vb7
- text: aws_secret_access_key = PLNTq8Zx3Vb7
- text: "+ curl -s -H 'X-aws-ec2-metadata-token: AQAEAPLNTq8Zx3Vb7==' http://imds.example/latest"
- text: '    "SecretString": "{\"user\":\"app\",\"pw\":\"PLNTpw9\"}",'
- text: + export 'DB_PASSWORD=two PLNTwords'
- text: + export 'DB_PASSWORD=a!PLNTb'
- text: + PASS=PLNTpw9
- text: + REGISTRY_CREDENTIALS=app:PLNTpw9
- text: '  auth = "PLNTYXBwOnB3OQ=="'
- text: '  password = "PLNTpw9"'
- text: '  authorization = "Basic PLNTYXBwOnB3OQ=="'
- text: '  Authorization = ["Basic PLNTYXBwOnB3OQ=="]'
- text: '{"auths":{"r.example":{"auth":"PLNTYXBwOnB3OQ=="}}}'
- text: + crictl pull --creds app:PLNTpw9 r.example/x:1
- text: + docker login -u app -p PLNTpw9 r.example
- text: "+ curl -H 'PRIVATE-TOKEN: PLNTq8Zx3Vb7' https://g.example/x"
- text: "+ curl -H 'X-JFrog-Art-Api: AKCPLNTq8Zx3Vb7' https://g.example/x"
- text: "+ curl -H 'x-api-key: PLNTqZxVbNmKcHj' https://g.example/x"
- text: + curl -X POST https://hooks.slack.example/hook/PLNTq8Zx3Vb7
- text: + tailscale up --authkey PLNTq8Zx-3Vb7Nm1Kc5Hj
- text: + pro attach CPLNTq8Zx3Vb7
- text: + echo root:PLNTpw9
- text: + DD_API_KEY=plnt3f3f3f3f3f3f3f3f3f3f3f3f3f3f
- text: + CONN='DefaultEndpointsProtocol=https;AccountName=a;AccountKey=PLNTq8Zx3Vb7==;'
- text: + mount -t cifs //a.example/s /mnt -o username=a,password=PLNTpw9,serverino
- text: + azcopy copy 'https://a.example/c?sv=2024&sig=PLNT%2Bq8%3D' .
- text: + curl -d 'grant_type=refresh_token&refresh_token=PLNTq8Zx&scope=x' https://r.example/oauth2/token
- text: + SERVICE_PRINCIPAL_CLIENT_SECRET=PLNTpw9
- text: + SERVICE_PRINCIPAL_CLIENT_SECRET='ab\"PLNTpw9'
- text: + DB_PASSWORD='ab'\''PLNTpw9'
- text: '--client-secret=plnt0 --v=2'
- text: + echo abc123.plnt567890abcdef,abc124.plnt567890abcdeg\nabc125.plnt567890abcdeh
- text: tried abc123.plnt567890abcdef,abc124.plnt567890abcdeg\nabc125.plnt567890abcdeh
- text: PASSWORD="two plnt words"
- text: PASSWORD='two plnt words'
- text: DB_PASS=plnt
- text: SIGNING_KEY=plnt77
- text: REGISTRY_CREDENTIALS=app:plnt
- text: '{\"aadClientSecret\": \"plnt\", \"auth\":\"PLNTYXBwOnB3OQ==\"}'
- text: "{'password': 'plnt'}"
- text: '{"user":"app","pw":"plnt"}'
- text: '    client-key-data: plnt'
- text: 'login failed with password: plnt12 for admin'
- text: '> X-aws-ec2-metadata-token: AQAEAplnt9xQ=='
- text: '> Proxy-Authorization: Basic plnt=='
- text: https_proxy=http://user:p@plnt/plnt@proxy.example:3128
- text: Acquire::https::proxy "http://user:plnt@proxy.example";
- text: git clone https://plnt0123456789abcdefghij@git.example/repo
- text: curl -x user:plnt@proxy.example:3128 https://registry.example
- text: https://store.example/blob?sv=2024-11-04\u0026sig=plnt
- text: "key abc8Q\x7eplnt12.plnt12-0123456789abcdefghijkl"
- text: "\"-----BEGIN EC PRIVATE\x20KEY-----\\nplntplntplntplnt\\n-----END EC PRIVATE\x20KEY-----\\n\""
- text: "remote: Invalid credentials ghp\x5fPLNT0123456789abcdefghijklmnopqrstuv"
- text: "401 for glpat\x2dPLNT0123456789abcdef"
- text: 'curl: (22) 404 from https://hooks.chat.example/services/T01/B02/PLNTq8Zx3Vb7'
- text: 'mount error: key PLNTq8Zx3Vb7Nm1Kc5Hj9Df2Gs6Lw4Ry0Tu8Io3Pa5E+/q== was refused'
- text: Executed "curl -u app:plnt https://r.example" 5 times.
- text: Executed "crictl pull --creds app:plnt r.example/x:1" 5 times.
- text: + mysql -uapp -pplnt
- text: + mysql -pplntword
- text: + sshpass -p plnt ssh host
- text: + echo plnt
- text: + echo 'correct plnt battery'
- text: + printf %s plnt
- text: + X=two plnt
- text: + export X=two plnt
- text: + declare -x X=plnt
- text: + X=(a 'plnt')
- text: + echo PLNTYXBwOnB3OQ==
- text: + [[ plnt == '' ]]
- text: + timeout 5 vault login plnt
- text: + retry_login admin plnt
- text: + sudo -u app bash -c 'register --code plnt; echo plnt | passwd'
- text: + curl -d plnt.example https://r.example
- text: + curl -u plnt.user https://r.example
- text: + curl https://r.example/plnt
- text: + curl r.example/plnt
- text: + curl https://r.example?plnt
- text: + curl 'https://r.example/#plnt'
- text: + curl https://plnt@r.example/
- text: + wget --header=X-Key:plnt https://r.example
- text: + HOOK=https://r.example/plnt
- text: + kubeadm join --token plnt api:6443
- text: + systemctl set-environment X=plnt
- text: + KUBELET_FLAGS='--v=2 --some-token=plnt0123'
- text: '{"ok":true}+ tailscale up plnt'
- text: 'Nov 28 02:59:11 ip-10-0-1-2 cloud-init: + pro attach plnt'
- text: '<13>Nov 28 02:59:11 user-data: ++ pro attach plnt'
- text: '[   41.203118] cloud-init[1288]: + pro attach plnt'
- text: '[2026-06-09 10:14:08] + pro attach plnt'
- text: '2026-06-09T10:14:08Z + pro attach plnt'
- text: "+ CONFIG='user: app\nword: plnt\nplnt'\n+ true"
- text: "sh[7]: + echo 'first\nsh[7]: it'\\''s\nsh[7]: plnt'"
- text: "TOKEN=\u001b[1mplnt\u001b[0m"
- text: 'ubuntu:PLNTr4ndomPw7'
- text: 'Command: [''subscription-manager'', ''register'', ''--org=4411'', ''--activationkey=PLNTrhAct1vation'']'
- text: '/var/lib/cloud/instance/scripts/part-001: line 14: PLNTq7amp3rsand: command not found'
- text: '/var/lib/cloud/instance/scripts/part-001: line 21: `mysql -h db.example -u boot -pPLNTmy5ql(x -e "select 1"'''
- text: 'error execution phase preflight: the bootstrap token "k7m2qa.PLNT4x8c1v5b9n3" was not of the form "\\A([a-z0-9]{6})\\.([a-z0-9]{16})\\z"'
- text: '{"level":"fatal","msg":"Command failed","error":"running [/opt/ssm/ssm-setup-cli -register -activation-code PLNTssmC0de8Kq -activation-id 1b2c]: exit status 1"}'
- text: '  - Status code: 403 for https://repo.example/el9/repodata/repomd.xml?auth=PLNTdnfQu3ry5 (IP: 192.0.2.7)'
- text: 'Looking in indexes: https://PLNTp1pT0ken44@pypi.example/simple'
- text: '> Cookie: session=PLNTc00kieS3ss; theme=dark'
- text: '> X-JFrog-Art-Api: AKCp8PLNTjfr0gK3y'
- text: '> Authorization: ApiKey PLNTZWxhc3RpYzprZXk='
- text: '{"name":"registry-pull","value":"PLNTkv4ultV4lue","id":"https://kv.example/secrets/registry-pull/1"}'
- text: 'Error: INSTALLATION FAILED: failed parsing --set data: key "PLNTh3lmC0mma" has no value'
- text: 'Jan  2 10:00:04 node-1 sudo[912]:     root : PWD=/ ; USER=root ; COMMAND=/usr/bin/helm registry login r.example -u ci -p PLNTh3lmL0gin'
- text: 'Linking failed: /opt/nessus_agent/sbin/nessuscli agent link --key=PLNTt3nableL1nk --host=sensor.example --port=443'
- text: 'onboarding failed: sh onboard_agent.sh -w 0f1e2d3c-aaaa-bbbb-cccc-0123456789ab -s PLNTw0rkspaceK3y=='
- text: 'subprocess.CalledProcessError: Command ''[''docker'', ''login'', ''-u'', ''ci'', ''-p'', ''PLNTd0ckerPy'', ''r.example'']'' returned non-zero exit status 1.'
- text: '    conn = psycopg2.connect("db.example", "boot", "PLNTtr4cebackSrc")'
- text: 'fatal: [localhost]: FAILED! => {"changed": true, "cmd": "echo PLNTans1blePw | realm join -U joiner corp.example", "rc": 1}'
- text: 'time="2027-01-02T10:00:09Z" level=info msg="starting cri plugin" config="{Auth:{Username:ci Password:PLNTctrdG0Struct Auth: IdentityToken:}}"'
- text: 'x --client-secret plntfish y'
- text: 'x password: plntfish y'
- text: '2027-01-02 10:00:01.000,+ aws configure set aws_secret_access_key plnt'
- text: '2027-01-02 10:00:02.000,"{""password"": ""plnt""}"'
- text: 'GET /login?next=https%3A%2F%2Fme%3Aplnt%40host.example'
- text: 'Server=tcp:db.example,1433;Uid=sa;Pwd=plnthorse;Encrypt=yes'
- text: 'machine git.example login ci password plntfish'
- text: 'ansible_become_pass: plntfish'
- text: 'login failed: password=ab''plnt'
- text: 'sshpass -p plnt ssh a'
- text: 'using Admin@12345'
  gone: '12345'
- text: 'using P@ssw0rd123'
  gone: 'ssw0rd'
- text: 'using Summer2024!'
  gone: 'Summer'
- text: 'signed with wJalrXUtnFEMI/K7MDENG/bPxRfiCYPLNTKEY'
- text: 'client secret 4b1d0c9e-77aa-4e02-9c3b-5f60e81a2d47'
  gone: '4b1d0c9e'
- text: 'secret-id 4b1d0c9e-77aa-4e02-9c3b-5f60e81a2d47'
  gone: '4b1d0c9e'
- text: 'cannot open /tmp/Zq7PLNTw9Xr4Tn2Kc5Hj'
- text: redis-cli -h cache.internal -a Winter-Falcon-2026 ping
  gone: 'Falcon'
- text: using Password123
  gone: 'Password'
- text: using Summer2026
  gone: 'Summer'
- text: using P@ssw0rd1
  gone: 'ssw0rd'
- text: sent “Vb7Nm1Kc5Hj9”é§Boxed
  gone: 'Vb7'
- text: corp.example/id=Zq7PLNTw9Xr4Tn2
  want: corp.example/id=[REDACTED]
- text: subscription-manager register --org 4411 --activationkey prodworkers
  gone: prodworkers
- text: ctr images pull --user deploy:blueheron r.example/app:1
  gone: blueheron
- text: dial failed dsn="app:walnutgrove@tcp(db.example:3306)/shop"
  gone: walnutgrove
- text: 'runcmd: echo "ops:Monsoon!Tiger" | chpasswd'
  gone: Monsoon

# These stay as they are.
kept:
- could not find a JWS signature in the cluster-info ConfigMap for token ID "abcdef"
- token id "abcdef" is invalid for this cluster or it has expired
- 'failed to get token: Unauthorized'
- 'failed to refresh token: AADSTS7000215: Invalid client secret provided'
- 'GetToken: context deadline exceeded'
- 'failed to get token: RequestError: send request failed'
- 'failed to fetch anonymous token: Get "https://registry.example/token?scope=pull": EOF'
- 'failed to fetch oauth token: unexpected status: 401 Unauthorized'
- 'secret: not found'
- secret "bootstrap-token-abcdef" not found
- '"Reconciling" secret="kube-system/bootstrap-data"'
- 'open /var/run/secrets/kubernetes.io/serviceaccount/token: no such file or directory'
- 'open /etc/passwd: permission denied'
- invalid bearer token, token lookup failed
- 'lookup aks-master.0123456789abcdef.example.com: no such host'
- lookup abcdef.0123456789abcdef.example.com on 168.63.129.16:53
- dial https://master.internal12345678:6443
- lookup master.internalclusters failed
- '--authentication-token-webhook=true --anonymous-auth=false --token-auth-file=/etc/tokens --tls-private-key-file=/etc/k.key'
- '--feature-gates=LegacyServiceAccountToken=false,Other=true --bootstrap-kubeconfig=/var/lib/kubelet/bootstrap-kubeconfig'
- '--kubeconfig /var/lib/kubelet/kubeconfig --discovery-token-ca-cert-hash sha256:5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e'
- 'unknown flag: --token'
- Use the --token flag to join
- '"aadClientSecret": "msi",'
- TLS_BOOTSTRAP_TOKEN= NEXT=1
- pulling https://registry.example:5000/pause@sha256:5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e
- container 5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e
- 'x509: certificate signed by unknown authority (signature: invalid)'
- ops ALL=(ALL) NOPASSWD:ALL
- "userData: |\n  /etc/eks/bootstrap.sh prod"
- 'E1225 1 a.go:1] "command failed" err="failed to run Kubelet: invalid bootstrap token: unexpected end of input"'
- 'error execution phase preflight: could not find a JWS signature in the cluster-info ConfigMap for token ID "k4d8fj"'
- 'error: discovery.bootstrapToken.token: Invalid value: "": the bootstrap token is invalid'
- 'token: expired'
- 'error: cluster CA found in cluster-info ConfigMap is invalid: none of the public keys "sha256:7f3a7f3a7f3a7f3a7f3a7f3a7f3a7f3a7f3a7f3a7f3a7f3a7f3a7f3a7f3a7f3a" are pinned'
- 'E1225 1 a.go:1] failed to pull image "r.example/pause@sha256:7f3a7f3a7f3a7f3a7f3a7f3a7f3a7f3a7f3a7f3a7f3a7f3a7f3a7f3a7f3a7f3a": not found'
- 'E1225 1 a.go:1] failed to do request: Head "https://r.example:5000/v2/pause/manifests/3.6": dial tcp 10.0.0.4:5000: i/o timeout image="r.example/pause@sha256:7f3a"'
- 'E1225 1 a.go:1] Post "https://api.example:443/api/v1/nodes": denied, ask ops@corp.example'
- 'error: no access to /subscriptions/4b1d0c9e-77aa-4e02-9c3b-5f60e81a2d47/resourceGroups/rgprodweu/providers/Microsoft.Network/virtualNetworks/vnetprodwesteurope01/subnets/snetaksnodesprod'
- 'error: open /var/lib/kubelet/plugins/kubernetes/credentialproviders/azure/config/provider: no such file or directory'
- E1225 1 a.go:1] node "aks-np1-12345678-vmss000000.internalcloudapp.net" is forbidden
- 'curl: (6) Could not resolve host: myrepo.artifactregistry.example'
- 'E1225 1 a.go:1] "command failed" err="unknown labels: [example.acceleratorcount]"'
- 'E1225 1 a.go:1] "command failed" err="open --tls-private-key-file=/etc/kubernetes/certs/kubeletserver.key: no such file"'
- 'E1225 1 a.go:1] "command failed" err="unable to read client-key /etc/kubernetes/certs/client.key for client due to open /etc/kubernetes/certs/client.key: no such file or directory"'
- 'E1225 1 a.go:1] "command failed" err="tls: failed to parse private key: asn1: structure error"'
- 'failed to get token: AADSTS700016: Application not found in the directory'
- 'could not get token: NoCredentialProviders: no valid providers in chain'
- 'W: GPG error: https://pkgs.example Release: The following signatures were invalid: EXPKEYSIG 234654DA9A296436'
- KUBELET_FLAGS=--register-with-taints=needs-token=true:NoSchedule,b=c:Bogus --node-labels=vault-secret=true,node-role.kubernetes.io/worker=x
- E1225 1 a.go:1] "command failed" err="invalid argument \"--feature-gates=CSIServiceAccountToken=true,DynamicKubeletConfig=false\""
- 'proxyconnect tcp: dial tcp [fd00::1]:3128: connect: connection refused'
- 'error: invalid character in aadClientSecret: unexpected end of JSON input'
- 'An error occurred (AccessDenied): User: arn:aws:sts::111122223333:assumed-role/KarpenterNodeRoleProductionEuropeWestOneClusterBlue/i0abc1234 is not authorized'
- 'failed to get token: Get "http://metadata.example/latest/api/token": dial tcp: i/o timeout'
- 'getting credentials: exec: executable aws failed with exit code 255'
- '"authorization": {"mode": "Webhook"}, "registerWithTaints": [{"key": "karpenter.sh/unregistered"}]'
- 'nodes "ip-10-0-1-2.eu-west-1.compute.internal" is forbidden: User "system:bootstrap:abc123" cannot create resource'
- mkdir -p /etc/kubernetes && journalctl -u kubelet
- no access to /subscriptions/4b1d0c9e-77aa-4e02-9c3b-5f60e81a2d47/resourceGroups/RGPRODUCTIONWESTEUROPE01/providers/Microsoft.Network
- 'Get "https://4F7A2C9E4F7A2C9E4F7A2C9E4F7A2C9E.gr7.eu-west-1.eks.example/api": EOF'
- 'configure: error: no C++ compiler, and 1.2+ is needed'
- '+ CategoryInfo          : NotSpecified: (:) [Write-Error]'
- '+ maxPods: 110'
- 'node aks-nodepool1-38274615-vmss00001z not found'
- 'pod kube-system/coredns-76f75df574-9xk2p evicted'
- 'pod="kube-system/aws-node-zq8wv"'
- 'nodeclaim gpu-a100-x7k2p launched'
- 'machine prod-md-0-7d9f8c6b5xk8s9-qz7wv'
- 'gke-prod-default-pool-8f3a9c2e-x7k2 NotReady'
- 'ip-10-0-1-2.eu-west-1.compute.internal'
- 'i-0abc123def4567890 subnet-0a1b2c3d4e5f67890 sg-0123abcd ami-0c55b159cbfafe1f0'
- 'lookup prod-k3x9q2ab.5f0c7a42-91de-4b63-a8c5-2d7e60b1f394.privatelink.westeurope.azmk8s.io'
- 'https://A1B2C3D4E5F60718293A4B5C6D7E8F90.yl4.us-west-2.eks.amazonaws.com'
- 'myacr7x9k2.azurecr.io/team/app:1.2.3-8f3a9c2'
- '123456789012.dkr.ecr.us-east-1.amazonaws.com/app:3f9a0c6e1b7d'
- 'fd00:10:244::1a2b/64 2001:db8:85a3::8a2e:370:7334'
- '00:0d:3a:7f:2c:9e'
- 'The client ''4b1d0c9e-77aa-4e02-9c3b-5f60e81a2d47'' with object id ''7c1e54b2-93da-4f68-b0a7-2d85c6e91f43'' does not have authorization'
- 'Trace ID: 4b1d0c9e-77aa-4e02-9c3b-5f60e81a2d47 Correlation ID: 7c1e54b2-93da-4f68-b0a7-2d85c6e91f43'
- 'StatusCode: 403, RequestID: 4b1d0c9e-77aa-4e02-9c3b-5f60e81a2d47, api error UnauthorizedOperation'
- 'x-ms-request-id: 4b1d0c9e-77aa-4e02-9c3b-5f60e81a2d47'
- 'https://login.microsoftonline.com/4b1d0c9e-77aa-4e02-9c3b-5f60e81a2d47/oauth2/v2.0/token'
- 'client_id=4b1d0c9e-77aa-4e02-9c3b-5f60e81a2d47&resource=https%3A%2F%2Fmanagement.azure.com'
- 'AZURE_TENANT_ID=4b1d0c9e-77aa-4e02-9c3b-5f60e81a2d47'
- '"tenantId": "4b1d0c9e-77aa-4e02-9c3b-5f60e81a2d47",'
- 'arn:aws:kms:eu-west-1:111122223333:key/1234abcd-12ab-34cd-56ef-1234567890ab'
- 'arn:aws:iam::111122223333:role/eksctl-prod-nodegroup-NodeInstanceRole-1X9ZQ7K2PLM4R'
- 'azure:///subscriptions/4b1d0c9e-77aa-4e02-9c3b-5f60e81a2d47/resourceGroups/MC_rg_c_westeurope/providers/Microsoft.Compute/virtualMachines/aks-default-x7k2p'
- 'resource group MC_rg-prd-01_aks-prd-01_westeurope'
- 'Standard_NC24ads_A100_v4 Standard_D16pds_v5 Standard_E104ids_v5 standardDDSv5Family standardNCADSA100v4Family'
- 'g5g.16xlarge p4de.24xlarge m7i-flex.large u-6tb1.112xlarge trn1n.32xlarge'
- 'AKSUbuntu-2204gen2containerd-202501.02.0 AzureLinux-V2gen2-202412.10.0 AKSAzureLinux-V3gen2arm64-202510.03.0'
- 'amazon-eks-node-al2023-x86_64-standard-1.32-v20250519 bottlerocket-aws-k8s-1.32-x86_64-v1.39.0-968ea3bc'
- 'AL2023_x86_64_STANDARD'
- '6.1.112-124.190.amzn2023.x86_64 5.15.0-1092-azure v1.29.3+k3s1 v1.30.4+rke2r1 containerd://1.7.27-1 v0.0.0-20251125145642-4e65d59e963e'
- 'InvalidSubnetID.NotFound VcpuLimitExceeded Ec2SubnetInvalidConfiguration OverconstrainedZonalAllocationRequest VMExtensionError_OutboundConnFail InvalidAMIID.NotFound'
- 'AADSTS700016 0x80070005 SSL_ERROR_SYSCALL ECONNREFUSED NXDOMAIN SERVFAIL error:0A000086:SSL CVE-2024-21626 ENAMETOOLONG'
- 'k8s.io/client-go/tools/cache.(*Reflector).ListAndWatch(0xc000a1b2c0, {0x5a3b2c8, 0xc0004f2000})'
- 'RotateKubeletServerCertificate=true,CSIMigrationAzureFile=true,IPv6DualStack=true,CPUCFSQuotaPeriod=true'
- '/var/lib/kubelet/pods/c5e845fa-4c68-4ae6-a97c-76d40615f50b/volumes/kubernetes.io~projected/kube-api-access-9xk2p'
- '/var/lib/waagent/Microsoft.Azure.Extensions.CustomScript-2.1.10/status/0.status'
- '/dev/disk/azure/scsi1/lun0 /dev/nvme1n1 enP30832s1 eth0'
- 'csr-9xk2p node-csr-Kq7ZxR2mVt9Xr4Tn2w9KZq7Xr4Tn2w9KVb7Nm1Kc5Hj'
- 'User "system:bootstrap:07401b" cannot list'
- 'nvidia-smi: NVRM: Xid (PCI:0001:00:00): 79, GPU has fallen off'
- 'libnvidia-container-tools=1.17.4-1 linux-headers-5.15.0-1092-azure python3-jsonschema libgnutls30 libssl3'
- 'Diagnosis: doctor/gpu-kubeletflagunknown-3fa9c2'
- 'diagnosis/doctor/np1-apiserverdnsfailed-0b7e4d'
- 'prépare Größenänderung countersigned bullseye bookworm wireguard zscaler qualys'
- 'sha256:675d8a9368db8f233a33951c5a83da3929add2292513d3ed27d093ab2ec35733'
- 'lun Hyper-V hv_netvsc mlx5_core nf_conntrack br_netfilter ip6table_nat xt_conntrack'
- 'net.bridge.bridge-nf-call-ip6tables=1 fs.inotify.max_user_watches=524288'
- 'memory.available<750Mi,nodefs.available<10%,nodefs.inodesFree<5%'
- 'curl -fsSLo /tmp/x && tar -xzvf a.tgz 2>&1 >/dev/null'
- 'storage account stprodweu7x9k2.blob.core.windows.net'
- 'Get "https://10.0.0.1:443/api/v1/nodes?fieldSelector=metadata.name%3Daks-gpu-x7k2p&limit=500"'
- '"Resources":["us-east-1a","use1-az4","apne1-az2"]'
- 'workers-9bq4d default-zzxkq np1-8w2xq'
- 'KarpenterNodeRole-prod-eu1 AmazonEKS_CNI_Policy AmazonEC2ContainerRegistryReadOnly sts:AssumeRoleWithWebIdentity'
- 'open C:\k\node.txt: denied'
- node="aks-userpool2-38104527-vmss00001K"
- Machine prod-md-0-7f9c4d8b6xk2lqp-w9z4t has no NodeRef
- node xq7-z9k2p4-w8 not found
- cannot use https://kv.vault.azure.net/keys/disks/0123456789abcdef0123456789abcdef
- resize2fs 1.46.2 (28-Feb-2021)
- Windows2022 WindowsServer-2025 Ubuntu2004 AmazonLinux2023 Jan-2027

# A traced command is reduced to "want", or left whole if there is none.
traces:
- text: + exit 50
- text: ++ nslookup -timeout=15 -retry=0 demo.privatelink.westeurope.azmk8s.example
- text: ++ retrycmd_nslookup 1 15 600 demo.privatelink.westeurope.azmk8s.example
- text: + timeout 15 curl -v --cacert /etc/kubernetes/certs/ca.crt https://demo.azmk8s.example:443
- text: + retrycmd_if_failure 20 1 15 curl -v --insecure --proxy-insecure https://mcr.microsoft.com/v2/
- text: + logs_to_events AKS.CSE.apiserverNC 'retrycmd_if_failure 50 1 10 nc -vz 10.224.0.4 443'
- text: + curl -fsSL https://packages.aks.azure.com/kubernetes/v1.34.3/binaries/kubernetes-node-linux-amd64.tar.gz -o /opt/k.tgz
- text: + timeout 60 ctr --namespace k8s.io image pull r.example:5000/oss/pause:3.6
- text: + crictl pull r.example/pause@sha256:7f3a7f3a7f3a7f3a7f3a7f3a7f3a7f3a7f3a7f3a7f3a7f3a7f3a7f3a7f3a7f3a
- text: + timeout 240 systemctl restart --no-block kubelet
- text: + apt-get install -y nvidia-driver-570
- text: + kubeadm init phase upload-config all
- text: + '[' 296 -ge 600 ']'
- text: + local exitStatus=124
- text: + API_SERVER_NAME=demo.azmk8s.example
- text: + KUBERNETES_VERSION=1.34.3
- text: + ./mount.sh /dev/sdb
- text: + KUBELET_FLAGS='--cloud-config=/etc/kubernetes/azure.json --feature-gates=A=true,B=false --max-pods=110'
- text: + KUBELET_EXTRA_ARGS=--node-labels=a=b --container-runtime=remote
- text: + echo KUBELET_NODE_LABELS=node-role.kubernetes.io/worker=x
- text: + /opt/bin/kubelet --network-plugin=cni
- text: + echo 'Failed to install the driver after 3 tries'
- text: + /etc/eks/bootstrap.sh prod --apiserver-endpoint https://c.eks.example --kubelet-extra-args '--node-labels=a=b --v=2'
  want: + /etc/eks/bootstrap.sh [REDACTED] --apiserver-endpoint https://c.eks.example --kubelet-extra-args '--node-labels=a=b --v=2'
- text: + kubeadm join api:6443 --token k4d8fj.plnt3z7r1m5x8c2v --v=5
  want: + kubeadm join api:6443 --token [REDACTED] --v=5
- text: "+ curl -sH 'X-Key: a b' -x http://me:p@ss@proxy.example:3128 'https://r.example/a/b?c=d'"
  want: + curl -sH [REDACTED] -x http://[REDACTED]:[REDACTED]@proxy.example:3128 https://r.example/[REDACTED]
- text: + curl 'http://169.254.169.254/metadata/instance?api-version=2021-02-01'
  want: + curl http://169.254.169.254/metadata/instance?[REDACTED]
- text: + export 'GREETING=two words' N=1
  want: + export GREETING=[REDACTED] N=1
- text: + A=b curl r.example
  want: + A=[REDACTED] curl r.example
- text: + register one two --site=three
  want: + register [REDACTED] [REDACTED] --site=[REDACTED]
- text: + sudo register one
  want: + sudo register [REDACTED]
- text: 'Jan  2 03:04:05 node bash[7]: + echo hello'
  want: 'Jan  2 03:04:05 node bash[7]: + echo [REDACTED]'
