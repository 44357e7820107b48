"""How long a failover takes."""
