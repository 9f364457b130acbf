_BASE_: eamp_sgdet.yaml
OUTPUT_DIR: output/WSSGG/subgraph_10
MODEL: {WSGM: {SUBGRAPH_RATE: 0.1}}
