mod addresses;
mod guard;
mod operator;
mod requests;
