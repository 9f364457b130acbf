"""The keys of `WSGMHeads`, at the paper's values. projects/WSSGG/README.md explains each."""

from detectron2.config import CfgNode


def add_wsgm_config(cfg: CfgNode) -> None:
    cfg.VOCABULARY.WORD_VECTORS = "en_core_web_md"
    cfg.DATALOADER.CURRICULUM = "none"
    cfg.MODEL.WSGM = CfgNode(
        {
            "WORD_SIZE": 300,
            "DROPOUT": 0.0,
            "EMBED_LABELS": False,
            "SUBGRAPH_RATE": 1.0,
            "MATCHER": {"WIDTH": 512, "ITERATIONS": 0, "ONE_TO_ONE": True},
            "CONTRAST": {
                "LOSS": "triplet",
                "AMONG": "visual",
                "MARGIN": 0.1,
                "CROSS_IMAGE": True,
                "HARD_NEGATIVES": True,
                "NEGATIVES": 0,
            },
            "SGG": {
                "HEAD": "EAMPHead",
                "WIDTH": 512,
                "ITERATIONS": 1,
                "FREQUENCY_PRIOR": True,
                "WARMUP_ITERS": 12000,
                "BACKGROUND_OBJECT_WEIGHT": 0.1,
                "BACKGROUND_RELATION_WEIGHT": 0.01,
            },
        }
    )
