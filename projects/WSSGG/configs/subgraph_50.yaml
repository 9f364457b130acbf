_BASE_: eamp_sgdet.yaml
OUTPUT_DIR: output/WSSGG/subgraph_50
MODEL: {WSGM: {SUBGRAPH_RATE: 0.5}}
