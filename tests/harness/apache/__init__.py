"""Apache Kafka, run from its Maven artifacts."""
