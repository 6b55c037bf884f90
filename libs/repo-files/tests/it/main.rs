mod freshness;
mod secrets;
