#include <mainspring/admin.hpp>
#include <mainspring/mainspring.hpp>
#include <mainspring/postgres.hpp>
#include <mainspring/sqlite.hpp>

int main(int argc, char** argv) {
  mainspring::App app;
  app.use(argc > 1 ? mainspring::postgres(argv[1]) : mainspring::sqlite("jobs.db"));
  app.use(mainspring::admin({.port = 0, .token = "a-token-for-this-test"}));
  app.start();
}
