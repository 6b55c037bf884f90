//! A reply that holds an image.

use packhost_plugin_api::{Call, Content, Error, Reply, Result, Tool};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::database::Database;

/// The formats that models can see.
const VIEWABLE: [&str; 4] = ["image/png", "image/jpeg", "image/gif", "image/webp"];

pub fn tool() -> Tool<Database, Image> {
    Tool::new("sqlite_image", image).read_only()
}

/// Look at a picture that is stored in a BLOB column.
#[derive(Deserialize, JsonSchema)]
pub struct Image {
    /// A SELECT whose first value is the picture.
    sql: String,
}

fn image(database: &Database, args: Image, call: &Call) -> Result<Reply> {
    let bytes: Vec<u8> = database.read(call)?.query_row(&args.sql, [], |row| row.get(0))?;
    let mime_type = infer::get(&bytes).map(|kind| kind.mime_type());
    let mime_type = mime_type.filter(|kind| VIEWABLE.contains(kind)).ok_or_else(|| {
        Error::new("The value is not a PNG, JPEG, GIF or WebP picture. Select another column.")
    })?;
    let caption = format!("{mime_type}, {} bytes", bytes.len());
    Ok(Reply::text(caption).and(Content::image(bytes, mime_type)))
}
