mod context;
mod decompose;
mod repo;
