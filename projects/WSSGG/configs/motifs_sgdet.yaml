_BASE_: eamp_sgdet.yaml
OUTPUT_DIR: output/WSSGG/motifs_sgdet
MODEL: {WSGM: {SGG: {HEAD: MotifsHead}}}
