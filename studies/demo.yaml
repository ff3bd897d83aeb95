title: Demo on generated data
data:
  synthetic: scenes
models:
  - {name: efficientnet_b0, label: EfficientNet-B0}
  - {name: efficientnet_cica, label: EfficientNet-CICA}
  - {name: resnet18, label: ResNet18}
seeds: [42, 123, 2024]
training:
  freeze: true
  image_size: 128
  epochs: 10
  learning_rate: 1e-3
heart_rate:
  data:
    synthetic: wearables
