mod addresses;
mod guard;
mod requests;
