"""The methods of Wagner et al. (2022) and Ma et al. (2020). docs/methods.md lists every departure from them."""
