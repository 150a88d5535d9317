# SPDX-License-Identifier: Apache-2.0
keywall_test_program(inspect-rates SOURCES rates.c LIBRARIES keywall_inspect)
