int main() { return serve(); }
