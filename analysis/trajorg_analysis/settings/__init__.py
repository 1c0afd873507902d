"""How settings are declared, typed and checked. Light to import."""
