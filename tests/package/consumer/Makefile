CXXFLAGS = -std=c++20 $(shell pkg-config --cflags mainspring) $(file <defines)
LDLIBS = $(shell pkg-config --libs mainspring)
MAINSPRING = $(shell command -v mainspring)

consumer: main.o service.o
	$(CXX) -o $@ $^ $(LDLIBS)

%.o: %.cpp defines | service.mainspring.hpp
	$(CXX) $(CXXFLAGS) -MMD -MP -c $<

%.mainspring.hpp: %.hpp defines $(MAINSPRING)
	$(MAINSPRING) generate $< -o $@ --depfile $@.d -- $(CXXFLAGS)
	touch $@

.SECONDARY:
-include $(wildcard *.d)
