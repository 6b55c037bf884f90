use packhost_plugin_api::{Asked, Body, Harness, json};
use tempfile::TempDir;

const SHOP: &str = "
    CREATE TABLE items (name TEXT, price REAL, photo BLOB);
    INSERT INTO items VALUES ('pen', 1.5, x'89504E470D0A1A0A'), ('ink', 4, x'00');
    CREATE TABLE \"odd \"\"name\" (id INTEGER);";

fn shop(allow_writes: bool) -> (Harness, TempDir) {
    let folder = tempfile::tempdir().unwrap();
    rusqlite::Connection::open(folder.path().join("shop.db")).unwrap().execute_batch(SHOP).unwrap();
    let config = json!({"database": "shop.db", "allow_writes": allow_writes});
    (Harness::with(sqlite::pack()).config_dir(folder.path()).config(config).start(), folder)
}

#[test]
fn suits_every_client_and_its_examples_hold() {
    let (pack, _folder) = shop(true);
    pack.assert_portable();
    pack.assert_examples();
}

#[test]
fn a_query_keeps_its_parameters_and_has_a_reading_form() {
    let (pack, _folder) = shop(false);
    let sql = "SELECT name, ? AS note FROM items WHERE price < ?";
    let reply = pack.call("sqlite_query", json!({"sql": sql, "params": ["{ }", 2]}));
    assert_eq!(reply.value()["rows"], json!([["pen", "{ }"]]));
    assert_eq!(reply.reading(), Some("name\tnote\n\"pen\"\t\"{ }\"\n(1 row(s))"));
}

const ENDLESS: &str = "WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n)";

#[test]
fn a_long_result_comes_in_pages() {
    let (pack, _folder) = shop(false);
    let sql = format!("{ENDLESS} SELECT i FROM n");
    let next = pack.ok("sqlite_query", json!({"sql": sql}))["next_offset"].clone();
    assert_eq!(pack.ok("sqlite_query", json!({"sql": sql, "offset": next}))["rows"][0][0], next);
}

#[test]
fn cancellation_stops_an_endless_query() {
    let (pack, _folder) = shop(false);
    pack.set_cancelled(true);
    let sql = format!("{ENDLESS} SELECT count(*) FROM n");
    assert!(pack.error("sqlite_query", json!({"sql": sql})).contains("interrupt"));
}

#[test]
fn the_read_only_tools_change_no_file() {
    let (pack, folder) = shop(false);
    assert!(!pack.tools().contains(&"sqlite_write"));
    let copy = folder.path().join("copy.db");
    let path = copy.display();
    for sql in [
        "DELETE FROM items".into(),
        format!("VACUUM INTO '{path}'"),
        format!("ATTACH '{path}' AS c"),
    ] {
        pack.error("sqlite_query", json!({"sql": sql}));
        pack.error("sqlite_image", json!({"sql": sql}));
    }
    assert!(!copy.exists());
    assert_eq!(pack.ok("sqlite_tables", "{}"), json!({"items": 2, "odd \"name": 0}));
    assert_eq!(pack.progress().last().map(|last| (last.done, last.total)), Some((2, Some(2))));
}

#[test]
fn only_the_users_yes_writes() {
    let (pack, _folder) = shop(true);
    let delete = json!({"sql": "DELETE FROM items WHERE name = ?", "params": ["ink"]});
    assert!(pack.error("sqlite_write", &delete).contains("cannot ask"));
    pack.will_answer(Asked::Declined);
    assert!(pack.error("sqlite_write", &delete).contains("declined"));
    assert_eq!(pack.ok("sqlite_tables", "{}")["items"], 2);
    pack.will_answer(Asked::Accepted(json!({})));
    pack.ok("sqlite_write", &delete);
    assert_eq!(pack.ok("sqlite_tables", "{}")["items"], 1);
    assert!(pack.questions()[2].contains("1 row(s)") && pack.questions()[2].contains("ink"));
}

#[test]
fn a_stored_picture_comes_as_an_image() {
    let (pack, _folder) = shop(false);
    let photo = |name| json!({"sql": format!("SELECT photo FROM items WHERE name = '{name}'")});
    let reply = pack.call("sqlite_image", photo("pen"));
    assert_eq!(reply.attachments().next().unwrap().mime_type(), Some("image/png"));
    assert!(pack.error("sqlite_image", photo("ink")).contains("not a PNG"));
}

#[test]
fn the_schema_is_a_resource_and_part_of_the_prompt() {
    let (pack, _folder) = shop(false);
    let odd = "CREATE TABLE \"odd \"\"name\" (id INTEGER);";
    assert_eq!(pack.read("sqlite://schema/odd%20%22name"), Ok(odd.into()));
    assert!(pack.read("sqlite://schema/nope").unwrap_err().contains("no table `nope`"));
    let messages = pack.prompt("sqlite_explore", json!({"question": "How many?"})).unwrap();
    assert_eq!(pack.read("sqlite://schema").ok(), messages[0].content.as_text().map(Body::from));
}
