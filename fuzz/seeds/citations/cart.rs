// @spec CART-001, CART-002/003 (sums), TAX-UI-004 through TAX-UI-009,
//   CART-010..012 and CART-*; UTF-8 too
const HELP: &str = "write @spec cart-001 é";
#[cfg(test)]
mod tests {
    /* @spec
     * `CART-005a` */
    #[test]
    fn adds() { let _ = ('}', r#"{"#); }
}
