//! The contracts in `contracts/`, built into the library.

pub const TASK_PACKS: [&str; 4] = ["generic", "rag", "playwright", "games"];

pub struct Bundled {
    pub task_pack: &'static str,
    pub task_id: &'static str,
    pub markdown: &'static str,
    pub json: &'static str,
}

macro_rules! bundle {
    ($($task_pack:literal: $($task_id:literal),+;)+) => {
        [$($(Bundled {
            task_pack: $task_pack,
            task_id: $task_id,
            markdown: include_str!(concat!("../../contracts/", $task_id, "/v1/contract.md")),
            json: include_str!(concat!("../../contracts/", $task_id, "/v1/contract.json")),
        }),+),+]
    };
}

pub const BUNDLED: [Bundled; 13] = bundle! {
    "generic": "llm_boolean_gate", "llm_enum_route", "extract_schema_from_text",
        "decompose_problem", "plan_decision_pack", "code_patch", "code_review", "commit_message";
    "rag": "rag_query_plan", "rag_enough_context_gate", "answer_from_evidence";
    "playwright": "pw_chunk_classify", "pw_mechanics_repair";
};
