# best.yaml for a CPU: one teacher, and students trained briefly on one seed's split.
extends: best
title: Beyond EfficientNet-CICA on 22 sports, reduced
notes:
  - >-
    DINOv2-B trains its last block, over five seeds. The EfficientNets train whole, for 5 epochs and on
    one seed. EfficientNet-B0 and EfficientNet-CICA otherwise follow the paper's recipe. The distilled B0
    trains without augmentation, at a higher rate and from a zero classifier, as does B0 without teacher.
training:
  epochs: 5

# A list replaces the parent's models, and sets their order.
models:
  - name: dinov2_base
    architecture: vit_base_patch14_dinov2.lvd142m
    label: DINOv2-B
    training: {freeze: true, half_features: true, tune_blocks: 1, epochs: 4, batch_size: 128, learning_rate: 1e-3}
  - {name: efficientnet_b0, label: EfficientNet-B0, seeds: [42]}
  - {name: efficientnet_cica, label: EfficientNet-CICA, seeds: [42]}
  - name: b0_untaught
    architecture: efficientnet_b0
    label: B0 without teacher
    seeds: [42]
    training: {augment: false, zero_classifier: true, learning_rate: 1e-3}
  - name: b0_distilled
    architecture: efficientnet_b0
    label: Distilled B0
    seeds: [42]
    training: {augment: false, zero_classifier: true, learning_rate: 1e-3, teacher: dinov2_base}
comparisons:
  - [dinov2_base, efficientnet_b0]
  - [efficientnet_cica, efficientnet_b0]
  - [b0_distilled, efficientnet_b0]
  - [b0_distilled, b0_untaught]
featured: [efficientnet_b0, b0_distilled]
