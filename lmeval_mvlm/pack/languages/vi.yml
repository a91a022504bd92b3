code: vi
name: Vietnamese
aliases: [Tiếng Việt, vie, vie_Latn, vi_VN]
code_page: cp1258

prompt:
  hint: "Gợi ý:"
  question: "Câu hỏi:"
  options: "Các lựa chọn:"
  answer: "Đáp án:"
  select: Vui lòng chọn đáp án đúng trong các lựa chọn trên.
  yes_no: Vui lòng trả lời có hoặc không.
  instruction_openers: [vui lòng, xin, hãy, trả lời]
  yes: [có]
  no: [không]
  short:
    hint: "Ngữ cảnh:"
    select: Hãy trả lời trực tiếp bằng chữ cái của một trong các lựa chọn đã cho.
    yes_no: Hãy trả lời câu hỏi bằng một từ hoặc cụm từ duy nhất.

sample:
  shapes: {circle: hình tròn, square: hình vuông, triangle: hình tam giác, star: ngôi sao, cross: chữ thập, arrow: mũi tên}
  colours: {red: đỏ, blue: xanh dương, green: xanh lá, yellow: vàng}
  which_shape: Trong ảnh là hình gì?
  which_colour: Hình này có màu gì?
  how_many: Có bao nhiêu hình tròn trong ảnh?
  chart_hint: Biểu đồ cho thấy kết quả của ba lần đo.
  tallest: Cột cao nhất có màu gì?
  shortest: Cột thấp nhất có màu gì?
  arrow_to: Mũi tên chỉ vào hình gì?
  arrow_from: Ở gốc mũi tên là hình gì?
  exists: Có {} trong ảnh không?
  count: Có đúng {} hình tròn trong ảnh không?
  left: Hình tròn có ở bên trái hình vuông không?
  right: Hình tròn có ở bên phải hình vuông không?
  colour: Hình này có màu {} không?
  title: Tiêu đề của áp phích này có phải là “{}” không?
  name: Tên dưới khuôn mặt này có phải là “{}” không?
  day: Ảnh có phải là phong cảnh ban ngày không?
  night: Ảnh có phải là phong cảnh ban đêm không?
  pyramid: Công trình trong ảnh có phải là kim tự tháp không?
  bridge: Công trình trong ảnh có phải là cây cầu không?
  rectangles: Bức tranh này có gồm các hình chữ nhật không?
  circles: Bức tranh này có gồm các hình tròn không?
  word: Từ trong ảnh có phải là “{}” không?
  stop: Ô tô có phải dừng ở đèn giao thông này không?
  go: Ô tô có được đi tiếp ở đèn giao thông này không?
  result: Kết quả phép tính trong ảnh có phải là {} không?
  water: Từ Latinh trong ảnh có nghĩa là “nước” không?
  fire: Từ Latinh trong ảnh có nghĩa là “lửa” không?
  output: Đoạn mã Python trong ảnh có in ra {} không?

reader:
  yes: [có, vâng, đúng, phải, dạ, ừ, đúng vậy, đúng rồi, dạ có]
  no: [không, không phải, không có, dạ không, chưa]
  yes_alone: [tất nhiên, chắc chắn, chắc chắn rồi, được, có chứ, có ạ, có trong hình ảnh, có trong hình,
    có trong ảnh]
  no_alone: [không hề, không đâu, không ạ, hoàn toàn không]
  ambiguous: [có, không, đúng, phải, dạ, không phải, không có, chưa]
  not: [không, chẳng, chưa, không phải, không hề]
  answer: [đáp án, câu trả lời, trả lời, đáp số]
  option: [lựa chọn, phương án, tùy chọn, phát biểu]
  is: [là, bằng, chính là]
  right: [đúng, chính xác, phù hợp, thích hợp, hợp lý, tốt nhất, gần nhất, khả năng nhất]
  wrong: [sai, bị loại]
  choose: [chọn, nghĩ, cho rằng, còn lại, tương ứng]
  unlike: [thay vì, so với, khác với, ngoại trừ, loại trừ, thoạt nhìn]
  therefore: [vậy, vì vậy, vì thế, do đó, do vậy, nên, cho nên, suy ra, kết luận, tóm lại, như vậy]
  correction: [ý tôi là, khoan, khoan đã, đợi đã, đính chính, thực ra, thật ra, xin lỗi, à không]
  if: [nếu, giả sử, liệu, trừ khi]
  maybe: [có lẽ, có thể là, có thể có]
  know: [biết, xác định, chắc, chắc chắn, rõ, xác nhận, nhận dạng, khẳng định, giúp, hiểu, nói]
  refusal: [khó nói, khó xác định, không thể trả lời, đủ thông tin, không có cách nào]
  none: [không có đáp án nào, không có lựa chọn nào, không có phương án nào, không đáp án nào]
  or: [hoặc, hay]
  and: [và]
  but: [nhưng, tuy nhiên, mặc dù, trong khi, mà là]
  because: [vì, bởi vì, do]
  exists: [có, thấy, nhìn thấy, xuất hiện, chứa, cho thấy, tồn tại, hiển thị]
  picture: [ảnh, hình ảnh, bức ảnh, bức hình, tấm ảnh, tấm hình, bức tranh, trong hình]
  question: [hay không, phải không, đúng không]
  letter: [chữ cái]
  articles: [một, những, các]
  fillers: [cái, chiếc, con, quả, trái, cây, trong, trên, ở, của, cho, với, này, đó, đây, nào, bất kỳ, tôi,
    rằng, thì, sẽ, đã, đang, được, có thể, thể, cũng, chỉ, rất, nhất, hơn, cuối cùng, ạ, không chỉ,
    không nghi ngờ]
  numbers: [không có gì, một, hai, ba, bốn, năm, sáu, bảy, tám, chín, mười]
