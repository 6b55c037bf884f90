//! Secrets are withheld, and everything else stays. Every secret here is made at run time.

use base64::prelude::*;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use repo_files::secrets::without_passwords;
use repo_files::{PLACEHOLDER, Redacted, adds_placeholder};

use crate::support::config;

fn noise(seed: u64, length: usize) -> String {
    let alphabet = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
    let mut state = seed;
    let mut next = || {
        state =
            state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        char::from(alphabet[(state >> 33) as usize % alphabet.len()])
    };
    (0..length).map(|_| next()).collect()
}

fn label(end: &str, kind: &str) -> String {
    format!("-----{end} {kind}PRIVATE KEY-----")
}

fn wrapped(text: &str) -> String {
    let lines: Vec<_> =
        text.as_bytes().chunks(64).map(|line| str::from_utf8(line).unwrap()).collect();
    lines.join("\n")
}

const KINDS: u64 = 12;

/// Returns some lines of a YAML file, and the secret in them.
fn secret(kind: u64, seed: u64) -> (String, String) {
    let value = noise(seed, 64 * (1 + seed as usize % 4) + 40);
    let name = ["", "RSA ", "EC ", "OPENSSH ", "ENCRYPTED "][seed as usize % 5];
    let (begin, end) = (label("BEGIN", name), label("END", name));
    let pem = format!("{begin}\n{}\n{end}", wrapped(&value));
    let (short, encoded) = (&value[..36], BASE64_STANDARD.encode(&pem));
    let (lines, hidden) = match kind {
        0 => (pem, &*value),
        1 => (format!("signing: {pem:?}"), &*value),
        2 => (format!("tls.key: {encoded}"), &*encoded),
        3 => (format!("{begin}\n{}", wrapped(&value)), &*value),
        4 => (format!("Private-{}: 2\n{}", "Lines", wrapped(&value)), &*value),
        5 => (format!("note: use gh{}_{short} here", 'p'), short),
        6 => (format!("url: postgres://shop:{short}@db/shop"), short),
        7 => (format!("password: {}", &value[..12]), &value[..12]),
        8 => (format!("- API_TOKEN={short}"), short),
        9 => (format!("{{\"client_secret\": \"{short}\"}}"), short),
        10 => (format!("header: Bearer {short}"), short),
        _ => (format!("id: AGE-SECRET-{}-1{short}", "KEY"), short),
    };
    (lines, hidden.into())
}

fn ordinary_line() -> impl Strategy<Value = &'static str> {
    select(
        &[
            "name: café 𝄞",
            "max_tokens: 100",
            "password: ${DB}",
            "url: https://a.org/@b",
            "# a note",
        ][..],
    )
}

fn assert_gone(shown: &str, secret: &str) {
    for piece in secret.as_bytes().chunks_exact(8).map(|piece| str::from_utf8(piece).unwrap()) {
        assert!(!shown.contains(piece), "{piece} is in:\n{shown}");
    }
}

proptest! {
    #![proptest_config(config(300))]

    #[test]
    fn no_secret_survives_and_every_other_line_does(
        parts in vec((vec(ordinary_line(), 0..3), 0..KINDS, any::<u32>()), 0..8),
        ending in select(&["\n", "\r\n"][..]),
        start in select(&["", "\u{feff}"][..]),
    ) {
        let (mut text, mut expected, mut secrets) = (String::new(), String::new(), Vec::new());
        for (ordinary, kind, seed) in parts {
            for line in ordinary {
                text += &format!("{line}{ending}");
                expected += &format!("{line}{ending}");
            }
            let (lines, hidden) = secret(kind, seed.into());
            for line in lines.lines() {
                text += &format!("{line}{ending}");
                expected += &format!("{PLACEHOLDER}{ending}");
            }
            secrets.push(hidden);
        }
        let marked = Redacted::file("deploy.yaml", format!("{start}{text}"));
        prop_assert_eq!(marked.trim_start_matches(start), &expected);
        for (number, line) in expected.lines().enumerate() {
            prop_assert_eq!(marked.is_withheld(number), line == PLACEHOLDER);
        }
        let log = Redacted::message(&text);
        prop_assert_eq!(log.lines().count(), text.lines().count());
        for secret in &secrets {
            // A short value is told from a word only by a file's format.
            if secret.len() > 12 {
                assert_gone(&log, secret);
            }
        }
    }

    #[test]
    fn no_text_makes_it_panic_or_lose_a_line(
        pieces in vec(select(&[
            "password", "token", "_KEY", "Bearer ", "value", ":", "=", ": ", "\"", "'", "\"\"\"", "\\", "|",
            "<", ">", "</", "://", "@", "é", "𝄞", " ", "\n", "\r", "\r\n", "BEGIN ", "END ", "PRIVATE KEY",
            "aB3dE5gH7jK9mN1pQ2", "sk-", "eyJ", "\"kty\"", "\"d\"", "kind: Secret\n", "data:\n", "\n---",
            "- ", "&", "(", "[", "${A:-", ",",
            "{", "secrets", " key", "@tcp(", "\n  ", "#", "\u{1b}[", "\\u001b[", "0m", "name: ",
            "curl ", "mysql ", "-u", "-p", "auth=(", "123456:AA", ":thin:", "/", "]",
            "echo ", "chpasswd", "<<<", "\n|-|\n", "auth", ";",
        ][..]), 0..60),
        path in select(&["a.yaml", "a.yaml", "a.py", "settings.py", "a.md", "a.csv"][..]),
    ) {
        let text = pieces.concat();
        for shown in [Redacted::file(path, &text), Redacted::message(&text)] {
            prop_assert_eq!(shown.matches('\n').count(), text.matches('\n').count());
        }
        let indexed = without_passwords(path, &text);
        prop_assert_eq!(indexed.matches('\n').count(), text.matches('\n').count());
    }
}

#[test]
fn a_setting_is_withheld_however_it_is_written() {
    let files = [
        ("a.yaml", "db:\n  Password: 'swordfish' # old"),
        ("a.yaml", "password: |\n  swordfish"),
        ("a.yaml", "password: &shared swordfish"),
        ("a.yaml", "password: ${DB_PW:-swordfish}"),
        ("a.yaml", "- name: DB_PASSWORD\n  value: swordfish"),
        ("a.yaml", "kind: Secret\nstringData:\n  login: swordfish"),
        ("a.yml.j2", "smtp: {user: a, authToken: swordfish}"),
        ("a.yaml", "password_prod: swordfish42"),
        ("a.yaml", "password:\n  swordfish"),
        ("a.yaml", "auth:\n  pass: swordfish"),
        ("a.json", "{\"tokens\": [\"swordfish42\"]}"),
        ("tests/app.yaml", "password: swordfish"),
        ("a.json", "{\"a\":1,\"apiKey\":\"swordfish\"}"),
        ("a.json", "{\"name\": \"X_SECRET\", \"value\": \"swordfish\"}"),
        ("a.toml", "secret = \"\"\"\nswordfish\n\"\"\""),
        ("A.INI", "[db]\nDB_PASS = swordfish"),
        ("a.properties", "spring.datasource.password=swordfish"),
        ("pom.xml", "<password>swordfish</password>"),
        ("web.config", "<add key=\"ApiKey\" value=\"swordfish\" />"),
        ("web.config", "<add connectionString=\"Server=a;Password=swordfish;\" />"),
        ("Dockerfile", "ENV PGPASSWORD=swordfish"),
        ("redis.conf", "requirepass swordfish"),
        ("run.sh", "export API_TOKEN=\"swordfish\""),
        ("run.sh", "mysql --password swordfish42"),
        ("main.tf", "password = \"swordfish\""),
        ("settings.py", "'PASSWORD': 'swordfish',"),
        ("wp-config.php", "define('DB_PASSWORD', 'swordfish');"),
        ("db.py", "connect(user='a', password='swordfish')"),
        ("db.py", "SECRET = \"\"\"swordfish\"\"\""),
        ("db.py", "password = (\n    'swordfish7'\n)"),
        ("db.py", "passwords = [\n    'swordfish1',\n    'swordfish2',\n]"),
        ("db.py", "password = '''\nswordfish\n'''"),
        ("db.rs", "const TOKEN: &str = \"swordfish42\";"),
        ("db.go", "apiKey := `swordfish42`"),
        ("a.yaml", "password: SECRET_SWORDFISH"),
        ("a.yaml", "password: yourswordfish"),
        ("a.yaml", "password: !!str swordfish"),
        ("a.yaml", "password:\u{a0}swordfish"),
        ("a.yaml", "# password: swordfish"),
        ("a.yaml", "admin password: swordfish"),
        ("a.yaml", "db_pw: swordfish"),
        ("a.yaml", "password: \"sword\n  fish\""),
        ("a.yaml", "password: # live\n  swordfish"),
        ("a.yaml", "password:\n  kind: plain\n  value: swordfish"),
        ("a.yaml", "passwords:\n- swordfish1\n- swordfish2"),
        ("a.yaml", "api_tokens: [swordfish1, swordfish2]"),
        ("a.yaml", "secrets:\n  db: swordfish1\n  mail: 'swordfish2'"),
        ("a.json", "{\"API Key\": \"swordfish\"}"),
        ("a.json", "{\"password\": {\"value\":\"swordfish\"}}"),
        ("a.json", "{\n \"kind\": \"Secret\",\n \"data\": {\n  \"a\": \"swordfish\"\n }\n}"),
        ("a.json", r#"{"db": "mysql:\/\/a:swordfish@db"}"#),
        ("a.ini", "password = !swordfish"),
        ("a.ini", "password = *swordfish*"),
        ("a.properties", "password=sword\\\n  fish"),
        ("a.xml", "<s:password plain=\"yes\">\n  swordfish\n</s:password>"),
        ("a.xml", "<password><![CDATA[swordfish]]></password>"),
        ("a.xml", "<entry key=\"db.password\">swordfish</entry>"),
        ("a.xml", "<name>db.password</name>\n<value>swordfish</value>"),
        ("Dockerfile", "ENV DB_PASSWORD swordfish"),
        ("build.gradle", "storePassword \"swordfish\""),
        ("main.tf", "variable \"db_password\" {\n  type = string\n  default = \"swordfish\"\n}"),
        ("a.sql", "CREATE USER a WITH PASSWORD 'swordfish42';"),
        ("db.go", "dsn := \"root:swordfish@tcp(db:3306)/shop\""),
        ("db.py", "URL = 'https://db/shop?user=a&password=swordfish'"),
        ("a.yaml", "PaSsWoRd: swordfish"),
        ("a.ini", "aPi_kEy = swordfish"),
        ("a.yaml", "secret_id: 1a2b3c4d-fish-4e5f"),
        ("a.yaml", "stripe_key: 9fK2mQ7xLp4Rt8Vw3fish"),
        ("slapd.conf", "rootpw swordfish"),
        ("a.yaml", "- value: swordfish\n  name: DB_PASSWORD"),
        ("a.yaml", "env:\n  - value: |\n      swordfish\n    # live\n    name: 'DB_PASSWORD'"),
        ("a.yaml", "- Name: /prod/db/password\n  Type: SecureString\n  Value: swordfish"),
        ("a.yaml", "- {value: swordfish, name: DB_PASSWORD}"),
        ("a.json", "[{\"value\":\"swordfish\",\"name\":\"API_TOKEN\"}]"),
        ("a.json", "{\n \"ParameterKey\": \"DbPassword\",\n \"ParameterValue\": \"swordfish\"\n}"),
        ("web.config", "<add value=\"swordfish\" key=\"ApiKey\" />"),
        ("run.sh", "curl -u admin:swordfish https://db"),
        ("run.sh", "curl -sSu admin:'sword fish' https://db"),
        ("run.sh", "curl https://db \\\r\n  --user=\"admin:swordfish\" | jq ."),
        ("a.py", "run(['curl', '-u', 'admin:swordfish', url])"),
        ("a.md", "Run `http -a admin:swordfish db`."),
        ("ci.yml", "run: mysqldump -h mysql -uroot -pswordfish shop"),
        ("ci.yml", "run: docker login -u ci -p swordfish && docker push a"),
        ("run.sh", "sshpass -p 'swordfish' ssh db"),
        ("run.sh", "redis-cli -a swordfish ping"),
        ("a.sql", "CREATE USER a IDENTIFIED BY 'swordfish';"),
        ("a.py", "get(url, auth=('admin', 'swordfish42'))"),
        ("a.py", "smtp.login(\"a@shop\", \"swordfish42\")"),
        ("a.log", "\u{1b}[36mpassword\u{1b}[0m=\u{1b}[1;31mswordfish42\u{1b}[0m"),
        ("a.json", r#""\u001b[36mpassword\u001b[0m=swordfish42""#),
        ("a.java", "source.setPassword(\"swordfish42\");"),
        ("a.java", "settings.put(\"password\", \"swordfish42\");"),
        ("a.rs", "let password = String::from(\"swordfish\");"),
        ("a.c", "#define WIFI_PASSWORD \"swordfish\""),
        ("a.c", "char password[] = \"swordfish\";"),
        ("a.go", "var password string = \"swordfish\""),
        ("a.js", "const login = process.env.DB_PASSWORD || 'swordfish42';"),
        ("a.yaml", "args:\n- --password\n- swordfish42"),
        ("a.yaml", "url: https://store/a?sv=1&sig=9fK2mQ7xLp4Rt8Vw3fish"),
        ("a.properties", "url=jdbc:oracle:thin:shop/swordfish@db:1521"),
        ("run.sh", "java -Ddb.password=swordfish -jar a.jar"),
        ("wifi.conf", "psk=\"swordfish\""),
        ("run.sh", "keytool -storepass swordfish42"),
        ("a.md", "**Password:** swordfish42"),
        ("run.sh", "echo swordfish | docker login -u ci --password-stdin"),
        (
            "run.sh",
            "printf '%s' \"sword fish\" \\\r\n  | helm registry login a \\\r\n  --password-stdin",
        ),
        ("run.sh", "podman login --password-stdin a <<< 'swordfish'"),
        ("Dockerfile", "RUN echo 'root:swordfish' | chpasswd"),
        ("a.md", "| User | Password |\r\n|:--|---|\r\n| a | `swordfish` |\r\n| b | swordfish2 |"),
        ("a.md", "Service | API key\n--- | ---\nmail | swordfish42"),
        ("a.md", "| `DB_PASSWORD` | For the database | swordfish42 |"),
        ("a.md", "The password is `swordfish42`."),
        ("a.yaml", "basicAuth: admin:swordfish"),
        ("a.js", "get({ auth: 'admin:swordfish' })"),
        ("a.cs", "Open(\"Server=db;User Id=sa;Password=swordfish;\");"),
        ("a.py", "connect('host=db user=shop password=swordfish dbname=shop')"),
        ("a.md", "Use redis://:swordfish@cache, or amqp://a:sword/fish@queue."),
    ];
    for (path, text) in files {
        let shown = Redacted::file(path, format!("first\n{text}\nlast\n"));
        assert!(!shown.to_lowercase().contains("fish"), "{path}: {shown}");
        assert!(shown.starts_with("first\n") && shown.ends_with("\nlast\n"), "{path}: {shown}");
        let indexed = without_passwords(path, &format!("{text}\n")).to_lowercase();
        assert!(!indexed.contains("fish"), "{path}: {indexed}");
    }
}

#[test]
fn what_only_speaks_of_secrets_stays() {
    let labels =
        format!("let start = {:?};\nlet end = {:?};", label("BEGIN", ""), label("END", ""));
    let files = [
        (
            "ci.yml",
            "token: ${{ secrets.GITHUB_TOKEN }}\nid-token: write\npersist-credentials: false",
        ),
        ("a.yaml", "password:\n  type: string\n  description: The user's password: keep it safe"),
        (
            "a.yaml",
            "password: !Ref Pw\npassword_file: /run/pw\nsecretName: tls\ncost_per_token: 3e-06",
        ),
        ("package.json", "{\"registry-auth-token\": \"^5.0.2\", \"eos_token\": \"</s>\"}"),
        ("locales/de.json", "{\"password\": \"Kennwort\"}"),
        ("a.py", "token = next_token2()\npassword = form.password\nFIELD_PASSWORD = 'password'"),
        ("a.js", "if (token === 'b64url') { return { token: 'keyword' } }"),
        ("settings.py", "SECRET_KEY = os.environ['SECRET_KEY']"),
        ("tests/test_a.py", "login(password='password123')"),
        (
            "a.md",
            "Set API_TOKEN=<your token>, see https://user:password@host:80/a and task-list-of-things-to-do.",
        ),
        ("a.css", ".sk-estimator-label-container-hover {}"),
        ("a.yaml", "tokenizer: gpt2-large\nsecretName: tls-2024\npassword_hasher: argon2id"),
        ("a.log", "test_reset_password: FAILED\n--- FAIL: TestToken (0.00s)\n at token.rs:12:5"),
        ("compose.yml", "secrets:\n  - db_password\nsecret:\n  secretName: tls-2024"),
        ("compose.yml", "secrets:\n  db:\n    file: db2024.txt\npassword: *shared"),
        ("lock.json", "\"js-tokens\": {\n  \"integrity\": \"sha512-aB3dE5gH7jK9\"\n}"),
        ("a.xml", "<password/>\n<user>shopper</user>\n<password>\n</password>"),
        (
            "a.yaml",
            "- name: PORT\n  value: eighty\n- name: DB_PASSWORD\n  valueFrom: {}\n- value: shop",
        ),
        ("a.json", "[{\"value\": \"eighty\"}, {\"name\": \"TOKEN\"}, {\"value\": \"shop\"}]"),
        ("a.yaml", "secret_id: prod/database\nsort_key: created_at"),
        (
            "run.sh",
            "curl -u \"$USER:$TOKEN\" a | sort -u a:bcd\ncurl -u user:password --user-agent a:bcd",
        ),
        (
            "run.sh",
            "mysql -u root -p shop\ndocker run --name mongo -p 27017:27017 a && mkdir -p data",
        ),
        ("a.py", "fields = ('password', 'password2')\nsecret = get_secret('prod/db1')"),
        ("a.yaml", "author: Mc4nD3rs0n\nauth: oauth2\ncookie: session_id"),
        ("run.sh", "echo \"$PW\" | docker login --password-stdin\necho \"a:$PW\" | chpasswd"),
        ("run.sh", "cat login.txt | docker login --password-stdin"),
        ("run.sh", "echo hello | wc\ndocker login --password-stdin < login.txt"),
        ("a.md", "| Secret | Use |\n|---|---|\n| `S3_BUCKET` | upload2s3 |\n\n| a | sha256sum |"),
        ("a.md", "| password | VARCHAR(255) | Hashed with argon2id | required |"),
        (
            "a.yaml",
            "auth: localhost:8080\ncredentials: arn:aws:iam::1:role/a\nbasicAuth: user:password",
        ),
        ("a.py", "connect(host=host, password=entered)\ndsn = f'host=db password={entered}'"),
        ("pem.rs", &labels),
    ];
    for (path, text) in files {
        assert_eq!(&*Redacted::file(path, text), text, "{path}");
    }
}

#[test]
fn a_column_of_passwords_is_withheld_and_its_header_is_not() {
    for (path, header, row) in [
        ("a.csv", "\u{feff}user,password\r\n", "admin,\"swordfish\""),
        ("a.TSV", "Password\tuser\n", "swordfish\tadmin"),
    ] {
        let shown = Redacted::file(path, format!("{header}{row}\n"));
        assert_eq!(&*shown, format!("{header}{PLACEHOLDER}\n"));
    }
}

#[test]
fn a_token_is_found_by_its_shape_alone() {
    let (value, capitals) = (noise(1, 48), noise(2, 16).to_uppercase());
    let prefixes = ["ghs", "github_pat", "hf", "npm", "sk_live"].map(|name| format!("{name}_"));
    let others = ["glpat-", "sk-ant-api03-", "xoxb-12-", "AIza"].map(String::from);
    let mut tokens: Vec<_> =
        prefixes.into_iter().chain(others).map(|start| start + &value).collect();
    tokens.extend([format!("AKIA{capitals}"), format!("eyJ{value}.eyJ{value}.{value}")]);
    for token in tokens {
        for before in ["got ", "a\\n", "\u{1b}[31m", "x%3D", "caf\\u00e9"] {
            let shown = Redacted::message(format!("{before}{token}, twice"));
            assert_eq!(&*shown, format!("{before}{PLACEHOLDER}, twice"));
        }
    }
}

#[test]
fn a_bots_token_is_found_in_an_address() {
    let shown = Redacted::message(format!("GET /bot1234567890:AA{}/getMe", noise(4, 33)));
    assert_eq!(&*shown, format!("GET /bot1234567890{PLACEHOLDER}/getMe"));
}

#[test]
fn a_colour_code_within_a_token_hides_nothing() {
    let (start, end) = (noise(5, 10), noise(6, 26));
    let shown = Redacted::message(format!("got \u{1b}[1mgh{}_{start}\u{1b}[m{end}\u{1b}[0m.", 'p'));
    assert_eq!(&*shown, format!("got \u{1b}[1m{PLACEHOLDER}\u{1b}[0m."));
}

#[test]
fn the_end_of_a_key_is_withheld_without_its_start() {
    let value = noise(3, 140);
    let log: String = wrapped(&value).lines().map(|line| format!("12:00 {line}\n")).collect();
    let shown = Redacted::message(format!("first\n{log}12:00 {}\nlast", label("END", "")));
    assert_gone(&shown, &value);
    assert!(shown.starts_with("first\n") && shown.ends_with("\nlast"));
}

#[test]
fn an_excerpt_knows_its_withheld_lines_and_an_edit_may_not_add_one() {
    let text = "a: 1\nb: 2\npassword: swordfish\n";
    let shown = Redacted::file("a.yaml", text);
    let excerpt = shown.excerpt(5..shown.len());
    assert!(!excerpt.is_withheld(0) && excerpt.is_withheld(1));
    assert!(adds_placeholder(text, &shown) && !adds_placeholder(&shown, &format!("{shown}c: 3\n")));
}

/// Each of these takes minutes if some finder is quadratic.
#[test]
fn repeating_a_mark_does_not_blow_up_the_time() {
    let begin = label("BEGIN", "");
    let marks =
        ["token=", "token", "://a:", "sk-", "password: |\n", "curl", "curl -u ", "name: key\n"];
    for piece in marks.into_iter().chain([&*begin, &label("END", "")]) {
        let text = piece.repeat(200_000 / piece.len());
        assert_eq!(Redacted::file("a.py", &text).lines().count(), text.lines().count());
    }
}

#[test]
fn a_wrapped_label_starts_a_key_with_either_line_ending() {
    let key = noise(1, 64);
    let text = format!("{}\n{key}\n", label("BEGIN", "SSH2 ENCRYPTED\n   "));
    for ending in ["\n", "\r\n"] {
        assert_gone(&Redacted::message(text.replace('\n', ending)), &key);
    }
}
