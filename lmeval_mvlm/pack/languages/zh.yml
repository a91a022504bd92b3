code: zh
name: Chinese
aliases: [中文, 简体中文, cn, zho, chi, zho_Hans, zh_CN, zh_Hans]
code_page: gb18030

prompt:
  hint: 提示：
  question: 问题：
  options: 选项：
  select: 请从以上选项中选择正确答案。
  yes_no: 请回答是或否。
  instruction_openers: [请, 請, 回答]
  yes: [是, 是的, 对]
  no: [否, 不是, 不, 没有]
  short:
    hint: 背景：
    select: 请直接回答所给选项的字母。
    yes_no: 请用一个词或短语回答问题。

sample:
  shapes: {circle: 圆形, square: 正方形, triangle: 三角形, star: 星形, cross: 十字形, arrow: 箭头}
  colours: {red: 红色, blue: 蓝色, green: 绿色, yellow: 黄色}
  which_shape: 图中是什么形状？
  which_colour: 这个图形是什么颜色？
  how_many: 图中有几个圆？
  chart_hint: 图表显示了三次测量的结果。
  tallest: 最高的柱子是什么颜色？
  shortest: 最矮的柱子是什么颜色？
  arrow_to: 箭头指向什么？
  arrow_from: 箭头的起点是什么？
  exists: 图中有{}吗？
  count: 图中正好有{}个圆吗？
  left: 圆形在正方形的左边吗？
  right: 圆形在正方形的右边吗？
  colour: 这个图形是{}的吗？
  title: 这张海报的标题是“{}”吗？
  name: 这张脸下面的名字是“{}”吗？
  day: 图中是白天的风景吗？
  night: 图中是夜晚的风景吗？
  pyramid: 图中的建筑是金字塔吗？
  bridge: 图中的建筑是桥吗？
  rectangles: 这幅画是由矩形组成的吗？
  circles: 这幅画是由圆形组成的吗？
  word: 图中的单词是“{}”吗？
  stop: 汽车在这个红绿灯前必须停下吗？
  go: 汽车在这个红绿灯前可以继续行驶吗？
  result: 图中算式的结果是{}吗？
  water: 图中拉丁语单词的意思是“水”吗？
  fire: 图中拉丁语单词的意思是“火”吗？
  output: 图中的Python代码会输出{}吗？

reader:
  yes: [是, 是的, 对]
  no: [否, 不是, 不, 没有]
