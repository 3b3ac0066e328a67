class Sidebar {}
