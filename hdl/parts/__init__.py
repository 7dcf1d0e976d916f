"""The parts that all components are built from: streams, pipelines, arithmetic and memories."""
