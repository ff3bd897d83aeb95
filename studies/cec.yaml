# The seasons paper's optimisers on CEC-2017. The keys under `cec` are at their defaults.
title: The Advanced Seasons Optimizer on CEC-2017
cec:
  methods: [aso, so, gwo, woa, poa, mvo, tsa, de, random]
  functions: [1, 3, 5, 7, 9, 11, 13, 15, 17, 19]
  runs: 30
  evaluations: 3000
  population: 30
