// SPDX-License-Identifier: Apache-2.0
// One unit, since parsing libcu++ is most of the time that each takes to build.
#include "exchange_baselines.cuh"
#include "lock_baseline.cuh"
#include "queue_baselines.cuh"
