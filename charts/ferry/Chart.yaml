apiVersion: v2
name: ferry
description: Mirrors Kafka clusters between datacenters, and fails them over. Install it beside the target.
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.25.0-0"
