# A check of the clip networks: only the order of frames tells these two classes apart.
title: Direction of motion in generated clips
data:
  synthetic: motions
models:
  - {name: vgg16_frames, label: "VGG16 alone, blind to order"}
  - {name: vgg16_bilstm_cbam, label: VGG16-BiLSTM-CBAM}
  - {name: dual_branch_lstm, label: Dual-branch}
seeds: [42, 123]
training: {freeze: true, epochs: 8, batch_size: 16, learning_rate: 1e-3, image_size: 64, frames: 4}
featured: []
efficiency: []
