class Panel {}
