"""Engines that work on a statement's linear facts, with HiGHS to solve linear programmes."""
