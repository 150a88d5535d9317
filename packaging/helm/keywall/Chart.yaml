apiVersion: v2
name: keywall
description: Memory domains inside the processes of unchanged images
type: application
version: 0.2.0
appVersion: "0.2.0"
kubeVersion: ">=1.30.0-0"
