# SPDX-License-Identifier: Apache-2.0
keywall_test_program(inspect-reference SOURCES reference.c)
keywall_test_program(inspect-plan SOURCES plan.c LIBRARIES keywall_inspect Zydis pthread)
