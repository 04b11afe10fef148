"""roadmark"""
