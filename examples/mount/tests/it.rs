use packhost_tests::{Client, Sandbox, assert_has, json};

#[test]
fn the_linked_pack_fetches_through_the_programs_own_fetcher() {
    let sandbox = Sandbox::default();
    let responses =
        json!({"https://shop.invalid/terms": {"status": 200, "headers": {}, "bodyBase64": "aGk="}});
    let fixtures = sandbox.write("fixtures.json", responses.to_string());
    let sandbox = sandbox.env("LCP_FIXTURES", fixtures);
    let example = packhost_tests::binary().with_file_name("examples").join("mount");
    let mut client = Client::connect(sandbox.program(example, &[]));

    let fetched =
        client.ok("lcp_compute_atrhash", json!({"termsUrl": "https://shop.invalid/terms"}));
    assert_eq!(fetched, client.ok("lcp_compute_atrhash", json!({"terms": "hi"})));
    let halt = client.error("lcp_verify_before_pay", json!({"serviceUrl": "https://shop.invalid"}));
    assert_has(&halt, &["HALT", "404"]);
    assert_has(&client.log(), &[r#"GET "https://shop.invalid/terms""#]);
}
