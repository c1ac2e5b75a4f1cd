"""Joint constraints, solved eight at a time. Start at solve_joints_simd.py."""
