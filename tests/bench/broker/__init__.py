"""ferry broker beside Apache Kafka."""
