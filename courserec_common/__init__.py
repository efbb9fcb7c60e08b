"""What the site, the protocol and the apps all need. It imports none of them."""
